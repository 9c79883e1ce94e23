# RUN: %python %s
"""Talks to pto-lsp-server as an editor does, one message at a time."""

import json
import subprocess
import unittest

from commands import ADD, TADD, UNEVEN_QUEUE

URI = "file:///kernel.mlir"
FLAGS = """  pto.set_flag["PIPE_{0}", "PIPE_{1}", "EVENT_ID0"]
  pto.wait_flag["PIPE_{0}", "PIPE_{1}", "EVENT_ID0"]
"""
RACY = ADD.replace(TADD, FLAGS.format("MTE2", "V") + TADD)
MENDED = RACY.replace(TADD, TADD + FLAGS.format("V", "MTE3"))


def find(text, word):
    """The protocol's range of the first `word`."""
    *above, left = text[: text.index(word)].split("\n")
    column = len(left.encode("utf-16-le")) // 2
    start, end = ({"line": len(above), "character": x} for x in (column, column + len(word)))
    return {"start": start, "end": end}


class Editor(unittest.TestCase):
    def setUp(self):
        command, pipe = ["pto-lsp-server", "--log=error"], subprocess.PIPE
        self.server = self.enterContext(subprocess.Popen(command, stdin=pipe, stdout=pipe))
        self.version = 0
        self.assertIn("capabilities", self.ask("initialize", capabilities={}))

    def tearDown(self):
        self.ask("shutdown")
        self.send(method="exit")
        self.assertEqual(self.server.wait(), 0)

    def write(self, body):
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode())

    def receive(self):
        length = int(self.server.stdout.readline().split()[1])
        self.server.stdout.readline()
        return json.loads(self.server.stdout.read(length))

    def ask(self, method, **params):
        self.send(id=1, method=method, params=params or None)
        return self.receive()["result"]

    def type(self, text):
        """Returns the diagnostics of the document's new text."""
        self.version += 1
        document = {"uri": URI, "version": self.version}
        if self.version == 1:
            document |= {"languageId": "mlir", "text": text}
            self.send(method="textDocument/didOpen", params={"textDocument": document})
        else:
            params = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.send(method="textDocument/didChange", params=params)
        published = self.receive()["params"]
        self.assertEqual((published["uri"], published["version"]), (URI, self.version))
        return published["diagnostics"]

    def check_race(self, text):
        (race,) = self.type(text)
        self.assertIn("[sync-race]", race["message"])
        self.assertEqual((race["range"], race["severity"]), (find(text, "pto.tstore"), 1))
        places = [note["location"] for note in race["relatedInformation"]]
        self.assertIn({"uri": URI, "range": find(text, "pto.tadd")}, places)

    def test_a_race_comes_and_goes(self):
        self.check_race(RACY)
        use = find(RACY, "%block, %c16")["start"]
        (place,) = self.ask("textDocument/definition", textDocument={"uri": URI}, position=use)
        self.assertEqual(place["range"], find(RACY, "%block"))
        self.assertEqual(self.type(MENDED), [])
        self.check_race(RACY)

    def test_queues_are_checked_without_flags(self):
        (fault,) = self.type(UNEVEN_QUEUE)
        self.assertIn("[sync-unpaired]", fault["message"])
        self.assertEqual(fault["range"], find(UNEVEN_QUEUE, "pto.tpush_to_aiv"))

    def test_places_are_in_the_document(self):
        self.check_race(RACY.replace("%zw : !window)", '%zw : !window) loc("kernel.py":3:4)'))
        self.check_race("func.func private @first()\n// -----\n" + RACY)
        self.check_race(RACY.replace("\n", "\r\n"))
        self.check_race("\ufeff" + RACY)
        noted = '  %x0 = arith.constant {my.note = "é𝄞"} 0 : i8 pto.tstore'
        self.check_race(RACY.replace("  pto.tstore", noted))

    def test_what_is_no_fault(self):
        self.assertEqual(self.type(ADD), [])
        self.assertEqual(self.type("func.func @other() attributes {mine} { return }"), [])
        (typo,) = self.type(RACY.replace("pto.tadd", "pto.taddd"))
        self.assertIn("pto.tadd", typo["message"])

    def test_deep_nesting_is_refused(self):
        (refusal,) = self.type("\n#deep = " + "[" * 100000)
        self.assertIn("nested more than", refusal["message"])
        self.assertEqual(refusal["range"]["start"]["line"], 1)
        self.write(b"[" * 100000)
        self.write(b"{not JSON")
        self.check_race(RACY)


unittest.main()
