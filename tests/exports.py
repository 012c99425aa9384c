"""Running a model's C header and its ONNX file."""

import ctypes
import re
import subprocess
import tempfile

import numpy as np
import onnx
import onnxruntime

GCC = ["gcc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
CALLER = """#include "m.h"
int predict(const INPUT *x) { return m_predict(x); }
const char *name(int i) { return m_classes[i]; }
"""


def in_c(header, X, classes, optimisation="-O1"):
    """The answers of the header `m.h`, for rows of the type that it declares."""
    declared = re.search(r"int m_predict\(const (\w+) \*x\)", header.read_text())[1]
    # A library of its own, since one that is loaded is not read again.
    folder = tempfile.mkdtemp(dir=header.parent)
    caller = header.with_name("m.c")
    caller.write_text(CALLER.replace("INPUT", declared))
    # Linking with -Ofast would change the floating-point mode of this whole process.
    subprocess.run([*GCC, optimisation, "-c", caller, "-o", "m.o"], cwd=folder, check=True)
    subprocess.run([*GCC, "m.o", "-o", "m.so"], cwd=folder, check=True)
    library = ctypes.CDLL(f"{folder}/m.so")
    library.name.restype = ctypes.c_char_p
    assert [library.name(i).decode() for i in range(len(classes))] == list(map(str, classes))
    rows = np.ascontiguousarray(X, {"float": np.float32, "double": np.float64}[declared])
    return np.array([library.predict(row.ctypes) for row in rows])


def in_onnx(content, X):
    """The labels and the probabilities."""
    onnx.checker.check_model(content, full_check=True)
    session = onnxruntime.InferenceSession(content)
    dtype = {"tensor(float)": np.float32, "tensor(double)": np.float64}
    rows = X.astype(dtype[session.get_inputs()[0].type])
    return session.run(["label", "probabilities"], {"X": rows})


def header_bytes(header):
    """The size of all its tables of numbers, as the compiler lays them out."""
    tables = re.findall(r"^static const \w+ (m_\w+)\[\]", header.read_text(), re.MULTILINE)
    program = header.with_name("size.c")
    total = " + ".join(f"sizeof {table}" for table in tables)
    program.write_text(
        f'#include <stdio.h>\n#include "m.h"\nint main(void) {{ printf("%zu", {total}); }}\n'
    )
    subprocess.run(["gcc", program, "-o", "size"], cwd=header.parent, check=True)
    return int(subprocess.check_output([header.with_name("size")]))


SANITISED = ["-std=c99", "-O1", "-fsanitize=undefined", "-fno-sanitize-recover=all"]
INTEGER_CALLER = """#include <stdio.h>
#include "m.h"
int main(void) {
    int16_t x[m_feature_count];
    int32_t out[m_class_count + 1];
    while (fread(x, sizeof x, 1, stdin)) {
        m_scores(x, out);
        out[m_class_count] = m_predict(x);
        fwrite(out, sizeof out, 1, stdout);
    }
    return 0;
}
"""


def in_integer_c(header, Q):
    """The scores and the answers of the integer header `m.h`. Any overflow stops the program."""
    header.with_name("m.c").write_text(INTEGER_CALLER)
    strict = ["-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["gcc", *SANITISED, *strict, "m.c", "-o", "m"], cwd=header.parent, check=True)
    printed = subprocess.check_output([header.absolute().with_name("m")], input=Q.tobytes())
    out = np.frombuffer(printed, np.int32).reshape(len(Q), -1)
    return out[:, :-1], out[:, -1]
