# As profiles/slurm, for any batch system: copy this file, and put that system's commands in place of these three.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  sbatch --parsable --job-name={rule} --output=.snakemake/%x-%j.out --cpus-per-task={threads}
  --mem={resources.mem_mb} --time={resources.runtime} $(test {resources.gpu} = 0 || echo --gres=gpu:{resources.gpu})
cluster-generic-status-cmd: >-
  sh -c 'case $(squeue --noheader --states=all --format=%T --jobs=$0 2>&1) in COMPLETED) echo success;;
  CANCELLED|*FAIL*|TIMEOUT|OUT_OF_MEMORY|PREEMPTED|*"Invalid job"*) echo failed;; *) echo running;; esac'
cluster-generic-cancel-cmd: scancel
default-resources: {gpu: 0}
jobs: 50
__use_yte__: true
__definitions__: [import os]
max-threads: ?min(8, os.cpu_count())
retries: 1
show-failed-logs: true
latency-wait: 60

# As in profiles/default.
scheduler: greedy
rerun-triggers: [mtime]
drop-metadata: true
ignore-incomplete: true
nolock: true
