"""subproject.py TARBALL: Meson builds cudl inside another project. .ci/packaging runs this."""

import hashlib
import shutil
import sys
from pathlib import Path

import consumer
import harness

TARBALL = Path(sys.argv[1])


class Subproject(consumer.Consumer):
    def build(self, project, wrap, *options):
        """Gives the names of the files that were built, and of those that were installed."""
        provide = "\n[provide]\ndependency_names = cudl, cudl-dropin\n"
        (project / "subprojects" / "cudl.wrap").write_text(wrap + provide)
        build, prefix = project / "build", project / "prefix"
        setup = ["meson", "setup", build, project, "--force-fallback-for=cudl", "--buildtype=plain"]
        harness.run(*setup, f"--prefix={prefix}", "--libdir=lib", *options, check=True)
        harness.run("meson", "install", "-C", build, check=True)
        (inside,) = (build / "subprojects").glob("cudl*")
        for unasked in (
            "tests",
            "docs",
            "tools/cli",
            "tools/sim",
            "tools/packaging/reference.html",
        ):
            self.assertFalse((inside / unasked).exists(), unasked)
        return [{p.name for p in folder.rglob("*") if p.is_file()} for folder in (build, prefix)]

    def setUp(self):
        self.folder = self.project("meson")
        (self.folder / "subprojects" / "packagefiles").mkdir(parents=True)

    def test_from_a_git_url_it_builds_the_shared_library_alone(self):
        commit = harness.run("git", "-C", harness.SOURCE, "rev-parse", "HEAD", check=True).stdout
        wrap = f"[wrap-git]\nurl = file://{harness.SOURCE}\nrevision = {commit}"
        built, installed = self.build(self.folder, wrap)
        self.assertNotIn("libcudl.a", built)
        self.assertEqual({n for n in installed if "libcudl.so" not in n}, {"api", "dropin"})
        prefix = self.folder / "prefix"
        self.check_programs(prefix / "bin", shared=True, env={"LD_LIBRARY_PATH": prefix / "lib"})

    def test_from_the_tarball_it_builds_the_static_library_without_tracing(self):
        shutil.copy(TARBALL, self.folder / "subprojects" / "packagefiles")
        wrap = (
            f"[wrap-file]\ndirectory = {TARBALL.name.split('.tar')[0]}\n"
            f"source_filename = {TARBALL.name}\n"
            f"source_hash = {hashlib.sha256(TARBALL.read_bytes()).hexdigest()}\n"
        )
        options = ("-Dprefer_static=true", "-Dcudl:trace=false")
        built, installed = self.build(self.folder, wrap, *options)
        compiled = [name for name in built if not name.endswith(".c")]
        self.assertEqual([name for name in compiled if "libcudl.so" in name or "trace" in name], [])
        self.assertEqual(installed, {"api", "dropin"})
        self.check_programs(self.folder / "prefix" / "bin", shared=False)


if __name__ == "__main__":
    harness.main()
