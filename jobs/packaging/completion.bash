# shellcheck shell=bash
# Bash completion for heat_mpi. It never starts the program: login nodes may forbid MPI.

_heat_mpi_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -d -- "$1"; compgen -f -- "$1" | grep -E "\.($2)\$")
}

_heat_mpi() {
    local word=$2 words=''
    case $3 in
    --backend) words='auto cpu openmp cuda hip sycl kokkos raja openacc opencl' ;;
    --halo) words='auto direct staged' ;;
    --checkpoint-every) words='never' ;;
    --set | --split | --depth | --tile | --wall-time | --plan | --ranks-per-node) ;;
    --keep-checkpoints) ;;
    --output) _heat_mpi_files "$word" '/' && return ;;
    --restart | --verify) _heat_mpi_files "$word" 'h5|vtkhdf' && return ;;
    --topology) _heat_mpi_files "$word" 'xml' && return ;;
    *)
        [[ $word == -* ]] || { _heat_mpi_files "$word" 'ya?ml' && return; }
        words='--set --output --overwrite --backend --halo --halo-self --split --checkpoint-every
            --resume --restart --wall-time --verify --plan --topology --ranks-per-node --json
            --keep-checkpoints --depth --tile --check --quiet --help --version'
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -F _heat_mpi heat_mpi
