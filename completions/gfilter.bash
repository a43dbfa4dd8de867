# bash completion for gfilter

_gfilter()
{
    local command=$1 word=$2 option=$3 choices
    # Bash splits --border=wrap into three words.
    if [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    case $option in
    -k | --kernel) choices=$("$command" --list-filters 2> /dev/null | grep -o '^[^ :]\+') ;;
    -b | --border) choices='clamp reflect mirror wrap zero keep' ;;
    -f | --format) choices='png jpeg tiff webp avif heic bmp tga pgm ppm pfm npy fits' ;;
    -d | --device) choices='auto gpu opencl cpu' ;;
    --subsampling) choices='444 422 420' ;;
    --method) choices='direct fft' ;;
    --depth) choices='8 16 float' ;;
    -o | --output-dir | --files-from | --base | --mark | --check | --diff | --report | --junit | \
        --trace | --mask | --ignore | --rules | --summary)
        return
        ;;
    -i | --iterations | --anchor | --offset | --shard | -q | --quality | --compression | \
        --max-pixels | --top | --peaks | --tolerance | --max-differing | -j | --jobs | \
        --max-memory | --exclude | --region | --deconvolve | --scale | --threshold)
        compopt +o default 2> /dev/null
        return
        ;;
    *)
        [[ $word == -* ]] || return
        choices=$("$command" --help | grep '^  -' | grep -o -- '--[a-z-]\+')
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# Where the function offers nothing, the shell offers file names.
complete -o default -F _gfilter gfilter
