"""Builds csrc/ as one static library, and each src/*.pyx as a module of wordvane._native."""

import os
import sys
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Instruction sets are switched on inside csrc/targets/, so every file takes the same flags.
if sys.platform == "win32":
    C_FLAGS = ["/std:c11", "/experimental:c11atomics", "/O2"]
    STRICT_FLAGS = ["/W3", "/WX"]
    GLUE_FLAGS = []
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


class BuildLibraryFirst(build_ext):
    """Makes `build_ext --inplace` alone enough."""

    def run(self) -> None:
        self.run_command("build_clib")
        super().run()


def extension(source: Path) -> Extension:
    return Extension(
        f"wordvane._native.{source.stem}",
        [source.as_posix()],
        include_dirs=["csrc"],
        depends=C_SOURCES + C_HEADERS,
        libraries=["wordvane", *SYSTEM_LIBRARIES],
        extra_compile_args=GLUE_FLAGS,
    )


library = {
    "sources": C_SOURCES,
    "include_dirs": ["csrc"],
    "cflags": C_FLAGS,
    "obj_deps": {"": C_HEADERS},
}

setup(
    libraries=[("wordvane", library)],
    ext_modules=cythonize(
        [extension(source) for source in sorted(Path("src").glob("*.pyx"))],
        build_dir="build/cython",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
        },
    ),
    cmdclass={"build_ext": BuildLibraryFirst},
)
