"""Session files as people write them, and as they get them wrong."""

import pytest

from msdump import MsdumpError
from msdump._config.load import MAX_DEPTH, MAX_FILE_BYTES, load_settings
from msdump._config.settings import Settings


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "session.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(path)

    return load


@pytest.fixture
def refusal(load, tmp_path):
    """The message after the file's name."""

    def refusal(content):
        with pytest.raises(MsdumpError) as caught:
            load(content)
        (line,) = str(caught.value).splitlines()
        assert line.startswith(str(tmp_path / "session.yaml"))
        return line.partition("session.yaml")[2]

    return refusal


def with_args(args):
    return f"kernels: {{add: {{args: [{args}]}}}}"


@pytest.mark.parametrize(
    ("text", "place", "nearest"),
    [
        ("ouput: x", ":1: ouput:", "output"),
        ("sim: true\nselect:\n  kernel: [add]", ":3: select.kernel:", "kernels"),
        ("dump: {max-bytes: 1}", ":1: dump.max-bytes:", "max_bytes"),
        ("mode: tarce", ":1: mode:", "trace"),
        ("sim: ture", ":1: sim:", "true"),
        (with_args("{}, {dtpye: half}"), ":1: kernels.add.args[1].dtpye:", "dtype"),
        (with_args("{dtype: flaot32}"), ":1: kernels.add.args[0].dtype:", "float32"),
        (with_args("{access: input}"), ":1: kernels.add.args[0].access:", "in"),
        (with_args("{access: output}"), ":1: kernels.add.args[0].access:", "out"),
        (with_args("{name: total}, {name: x, dtype: half, shape: [totl]}"), ":1: kernels.add:", "total"),
    ],
)
def test_a_misspelling_names_the_line_the_key_and_the_nearest_word(refusal, text, place, nearest):
    message = refusal(text)
    assert message.startswith(place)
    assert f"the closest match is {nearest!r}" in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("select: {skip: -1}", "select.skip: -1 is out of range"),
        ("select: {count: 9223372036854775808}", "select.count: 9223372036854775808 is out of range"),
        ("select: {count: 1.5}", "select.count: '1.5' is not a whole number"),
        ("select: {devices: [63, 64]}", "select.devices[1]: 64 is out of range"),
        ("select: {tiling_keys: 3-1}", "write 1-3"),
        ("select: {kernels: [*_add]}", "in quotes"),
        ("select: [add]", "select: write `key: value` pairs"),
        ("select:\n\tskip: 1", "not tabs"),
        ("dump: {max_bytes: lots}", "dump.max_bytes: 'lots' is not a size"),
        ('dump: {max_bytes: "1,5 GB"}', "is not a size"),
        ("dump: {kernel_timeout: 0}", "dump.kernel_timeout: '0' is not a valid time"),
        ("mode: [dump]", "mode: write a single value"),
        ("mode: dump\nmode: trace", ":2: mode: already set on line 1"),
        ("env: {A=B: c}", "is not a valid variable name"),
        (r'env: {"A\0": c}', r"env: remove the character '\x00'"),
        (r'env: {A: "b\0"}', r"env.A: remove the character '\x00'"),
        (r'env: {A: "\ud800"}', "env.A:"),
        ('command: ./app "open', "command: No closing quotation"),
        (with_args("{shape: [4]}"), "a shape needs a dtype"),
        (with_args("{dtype: half, shape: [n]}"), "the dimension 'n'"),
        (with_args(f"{{dtype: half, shape: {[1] * 33}}}"), "at most 32 dimensions"),
        (with_args("{name: x}, {name: x}"), "two arguments are named 'x'"),
        ("sim: true\nmode:\u00a0trace\ndump:", "Line 2 has a no-break space"),
        ("# \uff1a\nmode\uff1atrace", "Line 2 has a fullwidth colon: type ':'"),
        (b"mode: \xff\xfe", "save it as UTF-8"),
    ],
)
def test_a_wrong_value_says_what_to_write(refusal, text, expected):
    assert expected in refusal(text)


def test_a_wrong_file_stops_the_run_before_anything_starts(work):
    work.write("session.yaml", "select: {cuont: 1}")
    work.msdump("run", "-c", "session.yaml", "-o", "capture", "--", "touch", "started", status=2)
    assert "session.yaml:1: select.cuont: unknown key; the closest match is 'count'" in work.stderr
    assert [path.name for path in work.folder.iterdir()] == ["session.yaml"]


def test_the_size_limit(load, refusal):
    largest = "sim: true #".ljust(MAX_FILE_BYTES)
    assert load(largest).sim
    assert "larger than 1 MiB" in refusal(largest + " ")


def test_the_depth_limit(refusal):
    assert f"deeper than {MAX_DEPTH}" in refusal("[" * 5000)
    assert "refers to itself" in refusal("select: &again {<<: *again}")


def test_the_limit_on_what_aliases_expand_to(refusal):
    merges = [f"&m{level} {{<<: [{', '.join([f'*m{level - 1}'] * 10)}]}}" for level in range(1, 10)]
    assert "aliases expand to over" in refusal(f"select: {{<<: [&m0 {{skip: 1}}, {', '.join(merges)}]}}")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_byte_order_marks_and_line_ends(load, tmp_path, encoding, newline):
    settings = load("output: 捕获\nselect:\n  skip: 3\n".replace("\n", newline).encode(encoding))
    assert (settings.output, settings.select.skip) == (tmp_path / "捕获", 3)


@pytest.mark.parametrize(
    ("text", "size"),
    [("512 MB", 512_000_000), ("512MiB", 512 << 20), ("1.5g", 3 << 29), ("1_000", 1000), ("0", 0), ("8 bytes", 8)],
)
def test_sizes(load, text, size):
    assert load(f"dump: {{max_bytes: {text}}}").dump.max_bytes == size


@pytest.mark.parametrize(
    ("text", "dtype"), [("half", "float16"), ("BF16", "bfloat16"), ("float", "float32"), ("uint8_t", "uint8")]
)
def test_types_as_a_kernel_spells_them(load, text, dtype):
    assert load(with_args(f"{{dtype: {text}}}")).kernels["add"].args[0].dtype == dtype


def test_text_is_taken_as_typed(load):
    settings = load("env: {A: no, B: 010, C: 1:30}\nselect: {skip: 010, kernels: on, tiling_keys: 1-3;7}")
    assert settings.env == {"A": "no", "B": "010", "C": "1:30"}
    assert (settings.select.skip, settings.select.kernels) == (10, ("on",))
    assert settings.select.tiling_keys == ((1, 3), (7, 7))


def test_paths_are_relative_to_the_file(load, tmp_path):
    settings = load("command: ./app 'a b'\nkernels: {add: {source: add.cpp}}")
    assert settings.command == (str(tmp_path / "app"), "a b")
    assert settings.kernels["add"].source == tmp_path / "add.cpp"


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "select:\ndump:\n"])
def test_an_empty_file_means_the_defaults(load, text):
    assert load(text) == Settings()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("select:\n  kernels: add, mul", "write a list as [a, b]"),
        ("select:\n  devices: 0,1", "write a list as [a, b]"),
        ("select:\n  kernels: [add\uff0cmul]", "fullwidth comma"),
        ("select:\n  kernels: \u201cadd*\u201d", "curly quotes"),
        (r"output: captures\add", "separate folders with /"),
        (r'output: "C:\work\capture"', "use / in a path"),
        ("```yaml\nsim: true\n```", "Remove Markdown's backticks"),
        ("// my session\nmode: trace", "Line 1 has //, but a comment in YAML starts with #"),
        ("select:\n  count: 1  // the first", "Line 2 has //"),
        ("mode: \uff44\uff55\uff4d\uff50", "typed in full-width characters; the closest match is 'dump'"),
        ("output: 捕获".encode("gbk"), "save it as UTF-8"),
    ],
)
def test_habits_from_other_programs_are_named(refusal, content, cause):
    assert cause in refusal(content)


def test_quotes_keep_what_would_be_taken_for_a_slip(load, tmp_path):
    settings = load("output: 'a\\b'\ntrigger: {marks: 'step 1, layer 2'}")
    assert (settings.output, settings.trigger.marks) == (tmp_path / "a\\b", ("step 1, layer 2",))


def test_a_file_as_notepad_saves_it(load, tmp_path):
    text = """\ufeffoutput: 捕获/größe
select:
  kernels: add
  devices: 1
dump:
  max_bytes: 512 MB
kernels:
  add:
    args: {dtype: FP16, shape: 8}
"""
    settings = load(text.replace("\n", "\r\n"))
    assert (settings.output, settings.dump.max_bytes) == (tmp_path / "捕获" / "größe", 512_000_000)
    assert (settings.select.kernels, settings.select.devices) == (("add",), (1,))
    assert [(arg.dtype, arg.shape) for arg in settings.kernels["add"].args] == [("float16", ("8",))]
