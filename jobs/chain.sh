# shellcheck shell=bash
# What the batch scripts share. A script sets HEAT_LAUNCHER (the launcher, up to the rank count) and
# calls `heat_job "$@"`, which does one of two things:
#
#   heat_job [CASE.yaml] [OPTION…]   runs heat_mpi until the job's time is nearly up, and submits the
#                                    script again for as long as the run stops and makes progress
#   heat_job --exec COMMAND…         runs COMMAND once, with HEAT_LAUNCHER and HEAT_MPI set
#
#   HEAT_ARGS    the arguments, quoted as for a shell; PBS cannot pass any to a script
#   HEAT_MPI     the executable (default: the source tree's, else the one on PATH)
#   HEAT_SETUP   a file to source first, for modules and variables of your own

HEAT_JOBS=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
export HEAT_JOBS

say() { printf 'heat job: %s\n' "$*" >&2; }

# ---- Slurm ----

slurm_ranks() { echo "${SLURM_NTASKS:-$SLURM_JOB_NUM_NODES}"; }

slurm_seconds_left() {
    local end
    end=$(SLURM_TIME_FORMAT=%s squeue -h -j "$SLURM_JOB_ID" -o %e)
    [[ ! $end =~ ^[0-9]+$ ]] || echo $((end - $(date +%s)))
}

# The script knows nothing of the options on sbatch's command line, so the usual ones are repeated.
slurm_submit() {
    local pair variable options=("--time=$(squeue -h -j "$SLURM_JOB_ID" -o %l)")
    for pair in JOB_NAME:job-name JOB_ACCOUNT:account JOB_PARTITION:partition JOB_QOS:qos \
        JOB_RESERVATION:reservation JOB_NUM_NODES:nodes NTASKS:ntasks \
        NTASKS_PER_NODE:ntasks-per-node CPUS_PER_TASK:cpus-per-task GPUS_PER_NODE:gpus-per-node \
        MEM_PER_NODE:mem; do
        variable=SLURM_${pair%:*}
        [[ -z ${!variable:-} ]] || options+=("--${pair#*:}=${!variable}")
    done
    sbatch "${options[@]}" "$0" "$@"
}

# ---- PBS ----

pbs_ranks() { wc -l <"$PBS_NODEFILE"; }

pbs_resource() { qstat -f -w "$PBS_JOBID" | sed -n "s/^ *Resource_List\.$1 = //p"; }

pbs_seconds_left() {
    if [[ $(pbs_resource walltime) =~ ^([0-9]+):([0-9]+):([0-9]+)$ ]]; then
        local h=$((10#${BASH_REMATCH[1]})) m=$((10#${BASH_REMATCH[2]})) s=$((10#${BASH_REMATCH[3]}))
        echo $((h * 3600 + m * 60 + s - SECONDS))
    fi
}

pbs_submit() {
    local argument quoted=''
    for argument; do quoted+=" '${argument//\'/\'\\\'\'}'"; done
    HEAT_ARGS=$quoted qsub -v "HEAT_ARGS,HEAT_JOBS,HEAT_MPI${HEAT_SETUP:+,HEAT_SETUP}" \
        -N "$PBS_JOBNAME" -q "${PBS_O_QUEUE:-$PBS_QUEUE}" \
        -l "select=$(pbs_resource select)" -l "walltime=$(pbs_resource walltime)" "$0"
}

# ---- The chain ----

# summary KEY: a word or a whole number from the run's summary.json. A launcher may hide the exit
# status, and a compute node may have no JSON parser.
summary() {
    grep -soE -m1 "\"$1\": *\"?[a-z_0-9]+" "$output/summary.json" | grep -oE -m1 '[a-z_0-9]+$'
}

# Sets `output`, the arguments of this job (`now`) and those of the next (`later`).
read_arguments() {
    local start=()
    output=heat-${SLURM_JOB_ID:-${PBS_JOBID%%.*}} later=()
    while (($#)); do
        [[ $1 != --output=* && $1 != --restart=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
        case $1 in
        --output) output=${2:?--output needs a folder} && shift ;;
        --restart) start+=(--restart "${2:?--restart needs a file}") && shift ;;
        --overwrite | --resume) start+=("$1") ;;
        *) later+=("$1") ;;
        esac
        shift
    done
    later+=(--output "$output")
    now=("${later[@]}" "${start[@]:---resume}")
}

run_link() {
    local output now later launcher left before=0 after status exit_status=0
    read_arguments "$@"
    [[ " ${now[*]} " != *" --resume "* ]] || before=$(summary steps) || before=0
    left=$("${scheduler}_seconds_left")
    [[ -z $left || " $*" == *" --wall-time"* ]] || now+=(--wall-time "${left}s")

    read -ra launcher <<<"$HEAT_LAUNCHER"
    "${launcher[@]}" "$("${scheduler}_ranks")" "$HEAT_MPI" "${now[@]}" || exit_status=$?

    status=$(summary status) after=$(summary steps)
    if [[ $status == converged || $status == finished ]] && ((exit_status == 0)); then
        say "the run has $status after $after steps"
    elif [[ $status != stopped ]] || ((exit_status == 2)); then
        say "the run failed or did not converge (exit status $exit_status); not submitting again"
        return $((exit_status ? exit_status : 1))
    elif ((after <= before)); then
        say "the run made no progress past step $before; not submitting again"
        return 1
    elif grep -q '"reason":.*a STOP file' "$output/summary.json"; then
        say "the run was stopped at step $after by its STOP file; not submitting again"
    else
        say "the run stopped at step $after; submitting the next job"
        "${scheduler}_submit" "${later[@]}"
    fi
}

heat_job() {
    local scheduler=slurm words=()
    [[ ${SLURM_JOB_ID:-} ]] || scheduler=pbs
    [[ ${SLURM_JOB_ID:-}${PBS_JOBID:-} ]] || { say "submit this with sbatch or qsub" && return 2; }
    if (($# == 0)) && [[ ${HEAT_ARGS:-} ]]; then
        # xargs knows a shell's quotes, and expands nothing.
        xargs true <<<"$HEAT_ARGS" || return 2
        mapfile -d '' words < <(xargs -r printf '%s\0' <<<"$HEAT_ARGS")
        set -- "${words[@]}"
    fi
    if [[ ${HEAT_SETUP:-} ]]; then
        # shellcheck source=/dev/null
        source "$HEAT_SETUP" || return 2
    fi
    [[ ${HEAT_MPI:-} ]] || HEAT_MPI=$(type -P "$HEAT_JOBS/../build/heat_mpi" heat_mpi | head -n 1)
    [[ $HEAT_MPI ]] || { say "no heat_mpi found: build it, or set HEAT_MPI" && return 2; }
    export HEAT_MPI HEAT_LAUNCHER

    if [[ ${1:-} == --exec ]]; then
        "${@:2}"
    else
        run_link "$@"
    fi
}
