"""An installed tree, after it was moved, serves pkg-config, CMake and Meson projects."""

import sys

import consumer
import harness

SANITIZER, PREFIX, LIBDIR = sys.argv[1:]


class Installed(consumer.Consumer):
    @classmethod
    def setUpClass(cls):
        folder, prefix = cls.install(SANITIZER, PREFIX)
        # No accent here: pkgconf escapes each of its bytes, which Meson cannot read.
        cls.prefix = prefix.rename(folder / "moved here")
        cls.tool = cls.prefix / "bin" / "cudl"
        cls.lib = cls.prefix / LIBDIR
        cls.at_run_time = {"LD_LIBRARY_PATH": cls.lib}
        cls.env = {**consumer.CLEAN, "PKG_CONFIG_PATH": cls.lib / "pkgconfig"}

    def require_relocatable(self):
        if "${pcfiledir}" not in (self.lib / "pkgconfig" / "cudl.pc").read_text():
            self.skipTest("this build has -Dpkgconfig.relocatable=false")

    def make(self, *settings):
        self.require_relocatable()
        project = self.project("pkg-config", "make", "pkg-config")
        # Some compilers pass --as-needed unasked, and cudl's flags must not rely on that.
        compiler = "CC=cc -Wl,--no-as-needed"
        harness.run("make", "-C", project, compiler, *settings, env=self.env, check=True)
        return project

    def test_pkg_config_links_the_shared_library(self):
        project = self.make()
        self.check_programs(project, shared=True, env=self.at_run_time)
        self.check_plugin(project, shared=True, env=self.at_run_time)

    def test_pkg_config_static_needs_no_libcudl(self):
        project = self.make("STATIC=--static")
        self.check_programs(project, shared=False)
        self.check_plugin(project, shared=False)

    def test_meson_finds_either_library(self):
        self.require_relocatable()
        project = self.project("meson", "pkg-config")
        for static in (False, True):
            build = project / f"static-{static}"
            setup = ["meson", "setup", build, project, f"-Dprefer_static={str(static).lower()}"]
            harness.run(*setup, env=self.env, check=True)
            harness.run("ninja", "-C", build, env=self.env, check=True)
            self.check_programs(build, shared=not static, env={} if static else self.at_run_time)

    def test_cmake_finds_all_four_targets(self):
        project = self.project("cmake", "cmake")
        # Without dpkg-dev, Meson chooses lib64 on Debian, whose CMake does not look there.
        place = self.lib / "cmake" if LIBDIR == "lib64" else self.prefix
        build, where = project / "build", f"-DCMAKE_PREFIX_PATH={place}"
        harness.run("cmake", "-GNinja", "-S", project, "-B", build, where, env=self.env, check=True)
        harness.run("ninja", "-C", build, env=self.env, check=True)
        self.check_programs(build, shared=True)
        self.check_programs(build, shared=False, suffix="_static")

    def test_cmake_refuses_another_major_or_a_later_release(self):
        project = self.project("cmake", "cmake")
        for wanted in ("0.9", "1.999", "2"):
            lines = "cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\n"
            (project / "CMakeLists.txt").write_text(f"{lines}find_package(cudl {wanted} REQUIRED)")
            where = f"-DCMAKE_PREFIX_PATH={self.lib / 'cmake'}"
            done = harness.run("cmake", "-GNinja", "-S", project, "-B", project / wanted, where)
            self.assertRegex(done.stderr, r"compatible\s+with\s+requested\s+version")

    def test_the_simulator_comes_from_the_moved_tree(self):
        command = [self.tool, "sim", "--cuda", "12.4", "--", self.tool, "doctor"]
        report = harness.run(*command, env=consumer.CLEAN).stdout
        self.assertIn(str(self.lib / "cudl" / "sim" / "12.4" / "libcuda.so.1"), report)

    def test_no_search_for_the_driver_finds_the_simulator(self):
        theirs = (
            path
            for name in ("libcuda*", "libnv*", "cuda*.h", "nv*.h")
            for path in self.prefix.rglob(name)
        )
        self.assertEqual([path for path in theirs if self.lib / "cudl" not in path.parents], [])
        report = harness.run(self.tool, "doctor", "--json", env=self.at_run_time).stdout
        self.assertIn('"candidates"', report)
        self.assertNotIn("cudl/sim", report)

    def test_the_library_has_a_soname_and_versioned_symbols(self):
        library = self.lib / "libcudl.so"
        dynamic = harness.run("readelf", "-d", library, self.tool, check=True).stdout
        self.assertIn("soname: [libcudl.so.1]", dynamic)
        self.assertNotRegex(dynamic, "RPATH|RUNPATH")
        functions = [name for name in consumer.exports(library) if not name.startswith("CUDL_")]
        self.assertGreater(len(functions), 100)
        self.assertEqual([name for name in functions if "@@CUDL_1." not in name], [])


if __name__ == "__main__":
    harness.main()
