#!/usr/bin/env bash
# Builds the native code with sanitizers, apart from the usual build, and runs it. Linux only.
#
#   tests/sanitize.sh address | thread          the tests, with GCC's sanitizers
#   tests/sanitize.sh fuzz TARGET [SECONDS]     a target of fuzz/parsers.py, with clang and atheris
set -euo pipefail
cd "$(dirname "$0")/.."
PYTHON=${PYTHON:-python3}
kind=$1

build() { # compiler, flags
    CC=$1 CFLAGS="$2 -fno-omit-frame-pointer -fno-sanitize-recover=all -fno-wrapv -g1" WORDVANE_STRICT='' \
        "$PYTHON" setup.py --quiet build --build-temp "build/$kind/objects" --build-lib "build/$kind/lib"
    export PYTHONPATH=$PWD/build/$kind/lib
}

run_tests() { # the sanitizer's runtime; C++'s goes with it, for SciPy's exceptions
    LD_PRELOAD="$(gcc -print-file-name="$1") $(gcc -print-file-name=libstdc++.so)" \
        setarch --addr-no-randomize "$PYTHON" -m pytest --quiet --capture=sys "${@:2}"
}

export OPENBLAS_NUM_THREADS=1 PYTHONMALLOC=malloc
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 TSAN_OPTIONS=halt_on_error=1

case $kind in
address)
    build gcc -fsanitize=address,undefined
    run_tests libasan.so tests/test_{corpus,word2vec_kernel,every_model,cooccurrence,glove_sweep}.py \
        tests/test_{search,vector_files,gensim_files,phrases,utils,word2vec}.py
    ;;
thread)
    build gcc -fsanitize=thread
    run_tests libtsan.so tests/test_{corpus,word2vec_kernel,every_model,cooccurrence,glove,search}.py \
        -k "not twin and not gradient and not forked and not light"
    ;;
fuzz)
    build clang -fsanitize=address,fuzzer-no-link
    LD_PRELOAD=$("$PYTHON" -c "import atheris; print(atheris.path())")/asan_with_fuzzer.so \
        "$PYTHON" tests/fuzz/parsers.py "$2" "build/fuzz/$2" -max_total_time="${3:-300}" -timeout=20
    ;;
esac
