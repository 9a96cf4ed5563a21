// Added by `biodist watch`, which takes it out again when it ends.
(() => {
  const { edition, news } = document.currentScript.dataset;
  const folds = [...document.querySelectorAll("details")];
  const titleOf = (fold) => `${fold.closest("section")?.id} ${fold.firstElementChild.textContent}`;
  const banner = document.createElement("pre");
  banner.style.cssText =
    "position:fixed;inset:auto 0 0;max-height:40vh;margin:0;overflow:auto;white-space:pre-wrap;" +
    "background:#fde8e4;color:#600;border-top:2px solid #d55e00";
  banner.hidden = true;
  document.body.append(banner);

  if (history.state) {
    const { open, top } = history.state;
    for (const fold of folds) fold.open = open[titleOf(fold)] ?? fold.open;
    scrollTo({ top, behavior: "instant" });
  }
  const keepPlace = () => {
    const open = Object.fromEntries(folds.map((fold) => [titleOf(fold), fold.open]));
    history.replaceState({ open, top: scrollY }, "");
  };
  history.scrollRestoration = "manual";
  addEventListener("beforeunload", keepPlace);

  window.biodistNews = (latest, error) => {
    const text = `These figures are from before the latest save, which failed.\n\n${error}`;
    if (banner.textContent !== text) banner.textContent = text;
    banner.hidden = !error;
    if (latest > Number(edition)) {
      keepPlace();
      location.reload();
    }
  };
  const ask = () => {
    const script = document.createElement("script");
    script.src = `${news}?${Date.now()}`;
    script.onload = script.onerror = () => {
      script.remove();
      setTimeout(ask, 150);
    };
    document.head.append(script);
  };
  ask();
})();
