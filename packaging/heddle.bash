# shellcheck shell=bash
# Completion for heddle. Commands and options come from its own --help, so they cannot fall out of step.
_heddle() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} words=
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$1" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\) .*/\1/p')"
  elif [[ $current == -* ]]; then
    words="--help $("$1" "$command" --help 2>/dev/null | sed -n 's/^  \(--\?[a-z-]\+\) .*/\1/p')"
  else
    case $command/$previous in
    cache/cache) words=clear ;;
    rotate/--method) words="bilinear nearest scatter" ;;
    compile/--emit) words="binary llvm asm verilog" ;;
    */--device) words="cpu gpu" ;;
    */--target) words="host x86-64 x86-64-v2 x86-64-v3 x86-64-v4 aarch64 armv7 rv64gc rv64gcv fpga vulkan sm_70 sm_75 sm_80 sm_86 sm_89 sm_90" ;;
    exec/exec | exec/--check | exec/--strict | exec/--verify | exec/--as-gpu) words=$(compgen -c -- "$current") ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _heddle heddle
