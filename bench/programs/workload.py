"""workload.py SECONDS: keeps many parts of the interpreter busy for that much user CPU time."""

import ast
import collections
import difflib
import inspect
import json
import os
import re
import sys
import textwrap

SOURCE = inspect.getsource(textwrap)


def study(source):
    tree = ast.parse(source)
    compile(tree, "<source>", "exec")
    rewritten = ast.unparse(tree)
    changes = list(difflib.unified_diff(source.splitlines(), rewritten.splitlines()))
    words = collections.Counter(re.findall(r"\w+", source))
    ranking = sorted(words.items(), key=lambda item: (-item[1], item[0]))
    return json.loads(json.dumps({"changes": changes, "words": ranking}))


while os.times().user < float(sys.argv[1]):
    study(SOURCE)
