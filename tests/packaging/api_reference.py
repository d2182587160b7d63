"""The API reference covers the library, and its links work."""

import html
import re
import unittest

import consumer
import harness

PAGE = (harness.BUILD / "tools" / "packaging" / "reference.html").read_text(encoding="utf-8")
HEADERS = sorted((harness.SOURCE / "include" / "cudl").glob("*.h"))


def words(text):
    return " ".join(re.findall(r"\w+", text))


class Reference(unittest.TestCase):
    maxDiff = None

    def test_every_exported_function_is_there_with_a_description(self):
        sections = re.findall(r"<section><pre>(.*?)</pre>\n(.*?)</section>", PAGE, re.DOTALL)
        described = re.findall(r'id="(\w+)"', "".join(code for code, text in sections if text))
        exported = consumer.exports(harness.BUILD / "src" / "libcudl.so")
        functions = {name.split("@")[0] for name in exported if name.startswith("cudl_")}
        self.assertGreater(len(functions), 100)
        self.assertEqual(functions - set(described), set())

    def test_no_documentation_comment_is_lost(self):
        text = words(html.unescape(re.sub(r"<[^>]*>", "", PAGE)))
        for header in HEADERS:
            comments = re.findall(r"/\*\*(?: @file)?(.*?)\*/", header.read_text("utf-8"), re.DOTALL)
            self.assertEqual([each for each in comments if words(each) not in text], [], header)

    def test_every_link_has_one_anchor(self):
        anchors = re.findall(r' id="([^"]*)"', PAGE)
        self.assertEqual(len(anchors), len(set(anchors)))
        self.assertEqual(set(re.findall(r'href="#([^"]*)"', PAGE)) - set(anchors), set())


if __name__ == "__main__":
    harness.main()
