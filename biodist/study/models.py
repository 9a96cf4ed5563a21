"""The keys of a study file. The JSON Schema for editors is generated from these."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from biodist.measures.settings import Evaluation
from biodist.study.batch_systems import Scheduler
from biodist.study.section import Count, Names, Section, listed, not_a_switch


def _unwrapped(value: Any) -> Any:
    return value["sweep"] if isinstance(value, dict) and list(value) == ["sweep"] else value


def _enhancements(value: Any) -> Any:
    """One list of steps, or a sweep as a list of such lists. An empty one may be written `none`."""

    def steps(written: Any) -> Any:
        return [] if written is None or written == "none" else listed(written)

    values = _unwrapped(value)
    has_lists = isinstance(values, list) and any(
        item is None or item == "none" or isinstance(item, list) for item in values
    )
    return [steps(item) for item in listed(values)] if has_lists or values is not value else steps(value)


Size = tuple[Count, Count]
Seed = Annotated[int, Field(ge=0)]
Weights = list[Annotated[float, Field(gt=0, allow_inf_nan=False)]]
Levels = Annotated[
    list[Annotated[int | FiniteFloat, BeforeValidator(not_a_switch)]],
    Field(min_length=1, max_length=100),
    BeforeValidator(listed, json_schema_input_type=list[float] | float),
]
Step = str | dict[str, Any]
"""A part's name, or `{name: ..., setting: value, ...}`."""
Rule = Literal["sum", "weighted-sum", "product", "min", "max", "feature", "logistic", "likelihood-ratio"]
TRAINED_RULES = ("logistic", "likelihood-ratio")
Templates = Literal["min", "mean", "centroid"]
Normalisation = Literal["none", "cohort", "z", "s"]
_Swept = BeforeValidator(_unwrapped)


class Protocol(Section):
    """Who trains, enrols and probes, and which pairs count."""

    enrol: Count | Annotated[list[Count], Field(min_length=1, max_length=100)] | None = Field(
        None, description="Images enrolled for each identity. A list is a sweep."
    )
    probe: Count | Literal["all"] | None = Field(None, description="Images probed for each identity.")
    pairs: str | None = Field(None, description="all, across-sessions or a file, in place of `enrol` and `probe`.")
    bob: str | None = Field(None, description="A bob protocol folder, in place of all keys but `train`.")
    subjects: Count | None = Field(None, description="Keep the first so many identities.")
    too_few: Literal["error", "drop"] = Field("error", description="For identities with too few images.")
    train: Annotated[Count | str | None, Field(union_mode="left_to_right")] = Field(
        None, description="So many identities, or another dataset, to learn from."
    )
    folds: Annotated[Count, Field(ge=2, le=100)] | None = Field(None, description="Each is tested; the others train.")
    development: Count | None = Field(None, description="Identities set aside to choose thresholds on.")
    unenrolled: Count | None = Field(None, description="Identities that only probe, as impostors.")
    repeats: Annotated[Count, Field(le=1000)] | None = Field(None, description="Random splits.")
    seed: Seed = 0

    @property
    def trainer(self) -> str | None:
        """The other dataset that trains, if one does."""
        return self.train if isinstance(self.train, str) else None

    @property
    def names_trials(self) -> bool:
        """Whether it says which images to compare. Loaded scores bring their own trials."""
        return bool(self.enrol or self.pairs or self.bob)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        given = self.model_fields_set
        if (self.enrol is None) != (self.probe is None) and not self.pairs:
            raise ValueError("Give both `enrol` and `probe`")
        if self.bob and given - {"bob", "train" if self.trainer else "bob"}:
            raise ValueError("A bob protocol lists its own images, so give no other key beside `bob`")
        if self.pairs and (idle := sorted(given & {"enrol", "probe", "unenrolled", "repeats", "too_few"})):
            raise ValueError(f"`{idle[0]}` has no meaning beside `pairs`. Remove one of them")
        if self.folds and (self.train or self.repeats):
            raise ValueError("`folds` already says who trains and how often to test. Remove `train` and `repeats`")
        if isinstance(self.enrol, list) and len(set(self.enrol)) < len(self.enrol):
            raise ValueError("A sweep is a list of different values")
        return self


class Keep(Section):
    """The share of a dataset that is used."""

    sessions: Names | None = Field(None, description="Only these sessions.")
    sides: Names | None = Field(None, description="Only these sides.")
    identities: Count | None = Field(None, description="Only the first so many identities.")
    samples: Count | None = Field(None, description="Only the first so many images of each session.")


class Generate(Section):
    """Generated images, for trying a study out."""

    trait: Literal["palm", "knuckle", "iris", "vein"]
    identities: Annotated[Count, Field(le=10**6)] = 30
    sessions: Annotated[Count, Field(le=100)] = 2
    samples: Annotated[Count, Field(le=100)] = Field(4, description="Images in each session.")
    seed: Seed = 0


class Dataset(Section):
    """Images, features or scores, with their protocol and the methods to run on them."""

    root: str | None = Field(None, description="The folder of images. Loaded features and scores need none.")
    pattern: str | None = Field(None, description="Such as '{subject}/{session}_{sample}.bmp'.")
    layout: str | None = Field(None, description="A public set's naming; see `biodist list`.")
    manifest: str | None = Field(None, description="A table with the columns path and subject.")
    generate: Generate | None = Field(None, description="Generated images, in place of `root`.")
    generated: bool = Field(False, description="Mark the files in `root` as generated images.")
    keep: Keep = Keep.parse({})
    exclude: Names = Field([], description="Files to leave out; * matches anything.")
    crop: tuple[Seed, Seed, Count, Count] | None = Field(None, description="Top, left, rows, columns.")
    region: Step = Field("none", description="none, iris, vein, palm or knuckle.")
    resize: Size | None = Field(None, description="Rows and columns, after any crop and region.")
    on_failure: Literal["error", "count"] = Field("error", description="For images that cannot be used.")
    protocol: Protocol = Protocol.parse({})
    methods: Names = Field([], description="Built-in names, or names from the `methods` section.")
    metadata: str | None = Field(None, description="A table of more columns, joined by `path` or `subject`.")
    by: Names = Field([], description="Columns of the metadata, to give error rates for each of their values.")
    quality: str | None = Field(None, description="A column of the metadata, sharpness or contrast.")
    degrade: dict[str, Levels] = Field({}, description="For the probes alone, such as {rotate: [5, 10], blur: 2}.")

    @property
    def has_images(self) -> bool:
        """If not, its samples are the names in its methods' files."""
        return self.root is not None or self.generate is not None

    @property
    def naming(self) -> str | None:
        """The key that labels its samples, if one does."""
        return next((key for key in ("pattern", "layout", "manifest") if getattr(self, key) is not None), None)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.has_images:
            self._exactly_one("root", "generate")
        elif idle := sorted(self.model_fields_set & {"crop", "region", "resize"}):
            raise ValueError(f"`{idle[0]}` acts on images. Give their `root`, or remove it")
        if self.generate is None and self.protocol.bob is None:
            if self.has_images or self.naming:
                self._exactly_one("pattern", "layout", "manifest")
        elif self.pattern or self.layout or self.manifest or (self.generate and self.protocol.bob):
            raise ValueError("`generate` and a bob protocol each name the images themselves. Keep one source")
        return self


class Scores(Section):
    """Scores that another tool computed."""

    file: str | None = Field(None, description="Any file that `biodist evaluate` reads.")
    genuine: str | None = Field(None, description="A file of genuine scores, in place of `file`.")
    impostor: str | None = Field(None, description="The impostor scores that go with `genuine`.")
    distances: bool = Field(False, description="Lower scores are better matches.")
    score: str | None = Field(None, description="The scores' column, by name or from 1.")
    label: str | None = Field(None, description="The labels' column, as for `biodist evaluate`.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if not bool(self.genuine) == bool(self.impostor) != bool(self.file):
            raise ValueError("Give `file`, or both `genuine` and `impostor`")
        return self


def _file_alone(value: Any) -> Any:
    return {"file": value} if isinstance(value, str) else value


class Method(Section):
    """The way from an image to a distance."""

    like: str | None = Field(None, description="Start from another method's settings.")
    enhance: Annotated[
        list[Step] | list[list[Step]],
        BeforeValidator(_enhancements, json_schema_input_type=list[Step | list[Step]] | Step),
    ] = []
    descriptor: Step | None = Field(None, description="A name, or file.py:function.")
    features: str | None = Field(None, description="Features computed elsewhere, in place of a descriptor.")
    scores: Annotated[Scores | None, BeforeValidator(_file_alone, json_schema_input_type=Scores | str | None)] = Field(
        None, description="Another tool's scores, in place of a descriptor and a matcher."
    )
    cells: Size | list[Size] | None = Field(None, description="Rows and columns of a cell; 16 and 32.")
    blocks: Size | list[Size] | None = Field(None, description="Cells down and across, in place of `cells`.")
    bins: Annotated[Count, Field(lt=2**16)] | None = Field(None, description="Codes of a code image; 256.")
    select: Step | None = Field(None, description="Each user's own bins: dom, var or sffs.")
    project: Step | None = Field(None, description="A projection learnt on the enrolment images.")
    matcher: Step | None = Field(None, description="chi2, or cosine for loaded features.")
    templates: Annotated[Templates | list[Templates], _Swept] = Field("min", description="Over a user's images.")
    normalise: Annotated[Normalisation | list[Normalisation], _Swept] = "none"
    fuse: Annotated[list[str], Field(min_length=1)] | None = Field(None, description="Methods to fuse.")
    rule: Rule = "sum"
    weights: Weights | list[Weights] | None = None

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.like is not None:
            return self
        self._exactly_one("descriptor", "features", "scores", "fuse")
        if self.fuse and len(self.fuse) < 2 and self.rule not in TRAINED_RULES:
            raise ValueError("Give two methods or more to `fuse`. One alone can be calibrated, with `rule: logistic`")
        counting = {"enhance", "cells", "blocks", "bins"}
        matching = {"select", "project", "matcher", "templates"}
        unused = counting | matching if self.fuse else {"rule", "weights"}
        unused |= counting | matching if self.scores else counting if self.features else set()
        if idle := sorted(self.model_fields_set & unused):
            raise ValueError(f"`{idle[0]}` has no effect in this kind of method. Remove it")
        if (self.cells and self.blocks) or (self.select and self.project):
            raise ValueError("Give only one of `cells` and `blocks`, and only one of `select` and `project`")
        return self


class Multimodal(Section):
    """A fusion of methods across datasets."""

    parts: dict[str, str] = Field(min_length=2, description="From each dataset to its method.")
    fusion: Annotated[
        list[Rule], Field(min_length=1), BeforeValidator(listed, json_schema_input_type=list[Rule] | Rule)
    ]
    weights: dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]] | None = Field(
        None, description="For weighted-sum, from each dataset to its weight. Learnt if absent."
    )
    subjects: Literal["virtual", "real"] | None = Field(None, description="Real if the parts share a root.")
    seed: Seed = 0


Inches = Annotated[float, Field(ge=1, le=30), BeforeValidator(not_a_switch)]
FigureKind = Literal["det", "roc", "cmc", "open-set", "scores", "ranking", "sweep", "enrol", "robustness", "quality"]


class FigureSettings(Section):
    """What a figure shows, and how it looks."""

    methods: Names = Field([], description="Those to draw, in the legend's order. All, if absent.")
    size: Inches | tuple[Inches, Inches] | None = Field(None, description="The width, or width and height, in inches.")
    font: str | None = Field(None, description="A font family that matplotlib finds.")
    font_size: Annotated[float, Field(ge=4, le=30)] | None = Field(None, description="In points.")
    style: str | None = Field(None, description="One of matplotlib's styles, or a .mplstyle file.")


class Report(FigureSettings):
    """The page, the tables and the figures. Changing it computes no score again."""

    names: dict[str, Annotated[str, Field(min_length=1)]] = Field({}, description="Methods' names in print.")
    figures: dict[FigureKind, FigureSettings] = Field({}, description="Other choices for one kind of figure.")
    papers: bool = Field(False, description="Add the tables of the two papers that biodist implements.")
    images: bool = Field(False, description="Put contact sheets, which show people, in report.html.")


class Study(Section):
    """A whole study file."""

    output: str = Field("results", description="The folder for stores and results.")
    scheduler: Scheduler = Field(None, description="threads, processes, an address, a scheduler file or {slurm: ...}.")
    chunk: Count | None = Field(None, description="Images for each task. It changes no result.")
    datasets: dict[str, Dataset] = Field(min_length=1)
    methods: dict[str, Method] = {}
    multimodal: dict[str, Multimodal] = {}
    evaluation: Evaluation = Evaluation()
    report: Report = Report.parse({})


class _Evaluating(Section):
    evaluation: Evaluation


def parse_evaluation(settings: dict[str, Any]) -> Evaluation:
    """The section `evaluation` by itself, with its faults put in words."""
    return _Evaluating.parse({"evaluation": settings}).evaluation
