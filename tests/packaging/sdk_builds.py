"""An unchanged project builds on an installed cudl-sdk, with each build system's own settings."""

import sys

import consumer
import harness

SANITIZER, PREFIX, LIBDIR, SHARED = sys.argv[1:]


class SdkBuilds(consumer.Consumer):
    @classmethod
    def setUpClass(cls):
        _, cls.prefix = cls.install(SANITIZER, PREFIX)
        cls.lib, cls.tool = cls.prefix / LIBDIR, cls.prefix / "bin" / "cudl"
        cls.root = cls.lib / "cudl" / "sdk"
        cls.env = {**consumer.CLEAN, "PKG_CONFIG_PATH": cls.lib / "pkgconfig"}
        cls.flags = {"CPPFLAGS": f"-I{cls.root}/include", "LDFLAGS": f"-L{cls.root}/lib64"}

    def build(self, project, *commands, **env):
        for command in commands:
            harness.run(*command, cwd=project, env={**self.env, **env}, check=True)

    def check(self, program):
        """It needs no library of NVIDIA's, works on an old driver, and starts with none."""
        self.assertNotRegex(harness.run("readelf", "-d", program).stdout, r"NEEDED.*lib(cuda|nv)")
        self.assertEqual(consumer.needs_libcudl(program), SHARED == "true")
        env = {"LD_LIBRARY_PATH": self.lib} if SHARED == "true" else {}
        self.check_runs("CUDA 13 sees 2 devices\n", program, env=env)

    def test_a_makefile_with_cuda_home(self):
        project = self.project("sdk", "make")
        self.build(project, ["make", f"CUDA_HOME={self.root}"])
        self.check(project / "app")

    def test_autoconfs_checks(self):
        project = self.project("sdk", "autoconf", "make")
        self.build(
            project, ["autoconf"], ["./configure"], ["make", "-f", "configured.mk"], **self.flags
        )
        self.check(project / "app")

    def test_cmakes_own_module(self):
        project = self.project("sdk", "cmake")
        self.build(
            project,
            ["cmake", "-GNinja", "-Bb", f"-DCUDAToolkit_ROOT={self.root}"],
            ["ninja", "-Cb"],
        )
        self.check(project / "b" / "app")

    def test_mesons_find_library(self):
        project = self.project("sdk")
        self.build(project, ["meson", "setup", "b"], ["ninja", "-Cb"], **self.flags)
        self.check(project / "b" / "app")

    def test_pkg_config_names_the_folders_and_the_headers_used_are_cudls(self):
        project = self.project("sdk", "pkg-config")
        if "${pcfiledir}" not in (self.lib / "pkgconfig" / "cudl-sdk.pc").read_text():
            self.skipTest("this build has -Dpkgconfig.relocatable=false")
        root = harness.run("pkg-config", "--variable=root", "cudl-sdk", env=self.env).stdout
        self.assertTrue(self.root.samefile(root.strip()))
        flags = harness.run("pkg-config", "--cflags", "--libs", "cudl-sdk", env=self.env).stdout
        libraries = ["-lcuda", "-lnvrtc", "-lnvidia-ml"]
        self.build(project, ["cc", "-MMD", "app.c", *flags.split(), *libraries, "-o", "app"])
        self.assertEqual((project / "app.d").read_text().count("cudl/sdk/include/"), 3)
        self.check(project / "app")

    def test_the_runtime_header_is_a_toolkits_or_an_error(self):
        later = self.project("sdk")
        command = ["cc", "-E", "-nostdinc", f"-I{self.root}/include", f"-I{later}", "-xc", "-"]
        source = "#include <cuda_runtime.h>\n"
        self.assertIn("needs a CUDA toolkit", harness.run(*command, input=source).stderr)
        (later / "cuda_runtime.h").write_text("from_the_toolkit\n")
        self.assertIn("from_the_toolkit", harness.run(*command, input=source, check=True).stdout)

    def test_the_folder_is_never_taken_for_a_toolkit(self):
        folder = self.root / "lib64"
        env = {"CUDA_HOME": self.root, "CUDA_PATH": self.root, "LD_LIBRARY_PATH": folder}
        report = harness.cudl_json("toolkit", env=env)
        own = [c["outcome"] for c in report["candidates"] if "cudl/sdk" in c["root"]]
        self.assertEqual(set(own), {"absent"})

    def test_cudl_run_finds_its_library_in_the_installed_tree(self):
        command = [self.tool, "run", "--", "sh", "-c", "echo $LD_LIBRARY_PATH"]
        folder = harness.run(*command, env=consumer.CLEAN, check=True).stdout.strip()
        self.assertTrue((self.lib / "cudl" / "run").samefile(folder))


if __name__ == "__main__":
    harness.main()
