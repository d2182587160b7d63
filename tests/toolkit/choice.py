"""Which toolkit suits a driver and a GPU, and what a failure says."""

import random

import harness
import machine as m


class Choice(m.Machine):
    def install(self, *versions):
        for version in versions:
            m.installed(self.system / f"usr/local/cuda-{version}", version)

    def test_the_first_that_suits_wins(self):
        self.install("13.0", "12.9", "12.4", "11.8")
        cases = [
            ({}, 13000),
            ({"driver": 12040}, 12090),
            ({"driver": 12040, "flags": m.NEED_PTX}, 12040),
            ({"driver": 12020, "flags": m.NEED_PTX}, 11080),
            ({"driver": 11040}, 11080),
            ({"driver": 13000, "arch": 70}, 12090),
            ({"arch": 35}, 11080),
            ({"arch": 101}, 12090),
        ]
        for options, version in cases:
            with self.subTest(options):
                self.assertEqual(self.search(**options).version, version)

    def test_one_that_knows_the_gpu_beats_an_earlier_one_that_makes_only_ptx(self):
        self.install("12.9")
        self.env = {"CUDA_HOME": m.installed(self.system / "old", "12.4")}
        got = self.search(arch=120)
        self.assertEqual(got.version, 12090)
        self.assertIn("serves sm_120 only through PTX for sm_90", got.sets[0].detail)

    def test_ptx_for_an_older_architecture_will_do_unless_a_cubin_is_needed(self):
        self.install("12.4")
        self.assertEqual(self.search(driver=13000, arch=120).version, 12040)
        got = self.search(driver=12080, arch=120, flags=m.NEED_CUBIN)
        self.assertEqual(got.status, "CUDL_ERROR_VERSION_MISMATCH")
        self.assertEqual(got.sets[0].name, "too_old_for_gpu")
        self.assertRegex(
            got.message, "CUDA 12.4, .*too old for sm_120.*CUDA 12 toolkit from 12.8 on"
        )

    def test_by_default_one_with_nvrtc_beats_an_earlier_one_without(self):
        self.install("12.4")
        m.header(self.system / "headers/include", "13.0")
        self.env = {"CUDA_PATH": self.system / "headers"}
        self.assertEqual(self.search().version, 12040)
        self.assertEqual(self.search(required=m.HEADERS).version, 13000)

    def test_a_mismatch_names_both_versions_and_the_way_out(self):
        self.install("13.2")
        cases = [
            (
                {"driver": 12040},
                "is CUDA 13.2, which is too new for a CUDA 12.4 driver. Update the NVIDIA driver, "
                "or install a CUDA 12 toolkit (such as with `pip install nvidia-cuda-nvrtc-cu12`)",
            ),
            (
                {"driver": 13000, "flags": m.NEED_PTX, "required": m.NVVM | m.LIBDEVICE},
                'no newer than 13.0 (such as with `pip install "nvidia-nvvm==13.0.*"`)',
            ),
            ({"arch": 61}, "is CUDA 13.2, which no longer supports sm_61. Install a CUDA 12"),
            ({"arch": 61, "required": m.NVCC}, "Install a CUDA 12 toolkit. If"),
            ({"arch": 30}, "No toolkit from CUDA 11 on"),
            ({"driver": 11080, "arch": 120}, "Update the NVIDIA driver, and use a CUDA 13"),
        ]
        for options, words in cases:
            got = self.search(**options)
            self.assertEqual(got.status, "CUDL_ERROR_VERSION_MISMATCH")
            self.assertIn(words, got.message)

    def test_with_none_it_says_what_to_install_and_where_it_looked(self):
        self.env = {"CUDA_HOME": self.system / "gone"}
        got = self.search(required=m.NVRTC | m.NVJITLINK | m.HEADERS)
        self.assertEqual(got.status, "CUDL_ERROR_NO_TOOLKIT")
        self.assertIn(
            "probe: found no CUDA toolkit with NVRTC, nvJitLink and headers.", got.message
        )
        self.assertIn(
            "install nvidia-cuda-nvrtc nvidia-nvjitlink nvidia-cuda-runtime`", got.message
        )
        self.assertIn(f"{self.system}/gone (CUDA_HOME), {self.system}/usr/local/cuda", got.message)

    def test_a_long_message_keeps_its_advice_and_ends_between_characters(self):
        self.env = {"PYTHONPATH": ":".join(f"/{'é' * 100}{n}" for n in range(40))}
        message = self.search().message
        self.assertIn("pip install", message)
        self.assertTrue(message.endswith("..."))
        self.assertNotIn("\ufffd", message)

    def test_the_quick_search_and_the_survey_agree_on_random_machines(self):
        seeded = random.Random(6)
        versions = ["11.4", "11.8", "12.0", "12.4", "12.9", "13.0", "13.5"]
        found = 0
        for machine in range(20):
            kit = m.installed(self.system / f"kit{machine}", seeded.choice(versions))
            for path in seeded.sample(sorted(p for p in kit.rglob("*") if p.is_file()), 3):
                path.unlink()
            site = self.system / f"site{machine}"
            for package in ("cuda_nvrtc", "cuda_nvcc", "nvjitlink", "cuda_runtime") * 2:
                m.wheels(site, seeded.choice(versions), [package])
            self.env = {"CUDA_HOME": kit, "PYTHONPATH": site}
            for _ in range(8):
                driver = m.number(seeded.choice(versions))
                required = seeded.getrandbits(8) & seeded.getrandbits(8)
                options = {"arch": seeded.choice([0, 52, 90, 120]), "flags": seeded.randrange(4)}
                got = self.search(driver=driver, required=required, **options)
                chosen = [(c.root, c.version) for c in got.sets if c.name == "chosen"]
                self.assertEqual(chosen, [(got.root, got.version)] if got.root else [])
                if got.root:
                    found += 1
                    self.assertEqual(required & ~got.parts, 0)
                    self.assertLessEqual(got.version // 1000, driver // 1000)
        self.assertGreater(found, 40)


if __name__ == "__main__":
    harness.main()
