"""Compiles the engine's hot modules with mypyc. If that fails, the same modules run as plain Python."""

import runpy
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Only our own annotations count, so the build is the same whatever else is installed.
MYPY = ["--config-file=", "--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]


class CompileEngine(BuildHookInterface[Any]):  # type: ignore[misc, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        compiled = runpy.run_path(f"{self.root}/scheduler/compiled.py")
        stamp: Path = compiled["stamp"]()
        if compiled["UNWANTED"]:
            return
        if not stamp.exists():
            try:
                self._compile(stamp.parent)
            except (Exception, SystemExit) as failure:  # mypyc exits, and each compiler fails in its own way.
                self.app.display_warning(f"The engine is not compiled, and will run slower: {failure}")
                return
            stamp.touch()
        if version != "editable":
            build_data["force_include"][str(stamp.parent)] = f"scheduler/{stamp.parent.name}"
            build_data.update(pure_python=False, infer_tag=True)

    def _compile(self, folder: Path) -> None:
        from mypyc.build import mypycify
        from setuptools import Distribution

        sources = [
            f"scheduler/{part}/{name}.py" for part, names in self.config["modules"].items() for name in names
        ]
        with tempfile.TemporaryDirectory() as work:
            extensions = mypycify(
                [*MYPY, f"--cache-dir={work}/cache", *sources],
                opt_level="1",  # Users wait for this as they install.
                debug_level="0",
                target_dir=work,
                group_name=f"scheduler.{folder.name}.core",
            )
            if sys.platform != "win32":  # A fused multiply-add rounds unlike Python.
                extensions[0].extra_compile_args.append("-ffp-contract=off")
            build = Distribution({"ext_modules": extensions})
            options = build.get_command_obj("build_ext")
            options.build_lib, options.build_temp, options.parallel = f"{work}/lib", f"{work}/temp", True
            build.run_command("build_ext")
            built = Path(work, "lib", "scheduler")
            shutil.rmtree(folder, ignore_errors=True)
            shutil.move(built / folder.name, folder)
            for part in self.config["modules"]:
                shutil.move(built / part, folder)
