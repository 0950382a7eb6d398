"""Builds csrc/ as one static library, and each src/*.pyx as a module of wordvane._native."""

import os
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_clib import build_clib
from setuptools.command.build_ext import build_ext

# Instruction sets are switched on inside csrc/targets/, so every file takes the same flags.
if sys.platform == "win32":
    C_FLAGS = ["/std:c11", "/experimental:c11atomics", "/O2"]
    STRICT_FLAGS = ["/W3", "/WX"]
    GLUE_FLAGS = list(C_FLAGS)
    SYSTEM_LIBRARIES = []
else:
    C_FLAGS = ["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
    STRICT_FLAGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
    GLUE_FLAGS = ["-O2", "-g0"]
    SYSTEM_LIBRARIES = ["m", "pthread"]

if os.environ.get("WORDVANE_STRICT"):
    C_FLAGS += STRICT_FLAGS
    GLUE_FLAGS += [flag for flag in STRICT_FLAGS if flag in ("-Wall", "-Werror")]

C_SOURCES = sorted(glob("csrc/**/*.c", recursive=True))
C_HEADERS = sorted(glob("csrc/**/*.h", recursive=True))


# One wheel serves Python 3.11 and later. Free-threaded builds have no stable ABI.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
DIRECTIVES = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True}

# setuptools finds MSVC on first use, which is not safe from several threads.
JOBS = 1 if sys.platform == "win32" else min(os.cpu_count() or 1, 8)


class BuildLibrary(build_clib):
    """Compiles the library's files in parallel."""

    def build_libraries(self, libraries) -> None:
        compile_files = self.compiler.compile

        def compile_each(sources, **options):
            with ThreadPoolExecutor(JOBS) as pool:
                return list(pool.map(lambda file: compile_files([file], **options)[0], sources))

        self.compiler.compile = compile_each
        super().build_libraries(libraries)


class BuildExtensions(build_ext):
    """Runs Cython only when modules are built, and makes `build_ext --inplace` alone enough."""

    def run(self) -> None:
        self.run_command("build_clib")
        translated = cythonize(
            self.extensions,
            build_dir="build/cython",
            include_path=["src"],
            compiler_directives=DIRECTIVES,
            nthreads=JOBS if JOBS > 1 else 0,
        )
        for module, translation in zip(self.extensions, translated, strict=True):
            module.sources = translation.sources
        self.parallel = JOBS
        if self.inplace and STABLE_ABI:  # Python would import a module of its own version first
            for stale in glob("python/wordvane/_native/*.cpython-*.so"):
                os.remove(stale)
        super().run()


def extension(source: Path) -> Extension:
    return Extension(
        f"wordvane._native.{source.stem}",
        [source.as_posix()],
        include_dirs=["csrc"],
        depends=C_SOURCES + C_HEADERS,
        libraries=["wordvane", *SYSTEM_LIBRARIES],
        extra_compile_args=GLUE_FLAGS,
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
        py_limited_api=STABLE_ABI,
    )


library = {
    "sources": C_SOURCES,
    "include_dirs": ["csrc"],
    "cflags": C_FLAGS,
    "obj_deps": {"": C_HEADERS},
}

if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(
        libraries=[("wordvane", library)],
        ext_modules=[extension(source) for source in sorted(Path("src").glob("*.pyx"))],
        cmdclass={"build_clib": BuildLibrary, "build_ext": BuildExtensions},
        options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
    )
