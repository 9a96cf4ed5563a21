# Each job of the workflow is a SLURM job, with the threads, memory, time and GPU that its rule takes from the plan.
executor: slurm
jobs: 50
# A job that asks for more cores than a node has would wait for ever. This machine is the best guess at a node.
__use_yte__: true
__definitions__: [import os]
max-threads: ?min(8, os.cpu_count())
# A second attempt has twice the memory and time.
retries: 1
show-failed-logs: true
latency-wait: 60
default-resources:
  # slurm_partition: short
  # slurm_account: lab
  mpi: 0 # The plugin then does without srun, from which it hides SLURM_CONF.
# sacct knows nothing where a site keeps no accounts.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10

# As in profiles/default.
scheduler: greedy
rerun-triggers: [mtime]
drop-metadata: true
ignore-incomplete: true
nolock: true
