"""The programs of one sitting. Each starts when a row first needs it, and is warmed up once."""

from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from .cases import ROOT, Model, suite_case
from .harness import Harness, Row
from .llama_server import LlamaServer
from .peaks import Peak, measure_peak
from .processes import output_of
from .runner import Runner

PINNED = ROOT / "tools/pinned"


class Sitting(ExitStack):
    def __init__(
        self, programs: Path, llama_cpp: Path | None, banking77: Path | None, threads: int, repeats: int
    ) -> None:
        super().__init__()
        self._programs = programs
        self._llama_cpp = llama_cpp
        self._banking77 = banking77
        self._threads = threads
        self.repeats = repeats
        self.model = Model()
        self.small_case = self.model.encode_case(suite_case("diagnostic", "support-double-charge"))
        self.setup: dict[str, object] = {}

    @cached_property
    def assay(self) -> Runner:
        return self.new_assay(self)

    @property
    def threads(self) -> int:
        """As assay counts the usable cores, if no number was given."""
        return self._threads or int(self.assay.loaded["execution"]["threads"])

    def new_assay(self, owner: ExitStack, **execution: object) -> Runner:
        runner = owner.enter_context(closing(Runner(self._programs / "assay-libtorch")))
        runner.load(self.model.folder, threads=self._threads, **execution)
        runner.score("constrained", self.small_case)
        self.setup.setdefault("assay", {key: runner.loaded[key] for key in ("details", "inventory")})
        return runner

    @cached_property
    def precisions(self) -> dict[str, Runner]:
        return {
            "float32": self.assay,
            "bfloat16": self.new_assay(self, dtype="bfloat16"),
            "float16": self.new_assay(self, dtype="float16"),
            "int8": self.new_assay(self, quantize="int8"),
        }

    @cached_property
    def harness(self) -> Harness:
        return Harness(self._programs / "assay", Path(self.enter_context(TemporaryDirectory())))

    def run(self, suite: str | Path, *flags: str) -> dict[str, list[Row]]:
        return self.harness.run(suite, "--device", "cpu", "--threads", str(self.threads), *flags)

    @cached_property
    def banking77_suite(self) -> Path:
        assert self._banking77
        return self.harness.init(self._banking77, "--examples", "3", "--sample", "154")

    @cached_property
    def banking77_rows(self) -> dict[str, list[Row]]:
        return self.run(self.banking77_suite, "--prefix-cache")

    @cached_property
    def published(self) -> dict[str, Runner]:
        """The transformers runner, by its attention."""
        peers = {}
        for attention in ("eager", "sdpa"):
            peers[attention] = peer = self.enter_context(closing(Runner(ROOT / "tools/assay-transformers")))
            peer.load(self.model.folder, threads=self.threads, attention=attention)
            peer.score("forked", self.small_case)
            self.setup["transformers"] = peer.loaded["inventory"]
        return peers

    @cached_property
    def llama_command(self) -> list[str | Path]:
        command: list[str | Path] = [self._llama_cpp] if self._llama_cpp else [PINNED, "llama-server"]
        output_of([*command, "--version"])  # Installs the pinned one, however long that takes.
        return command

    @property
    def llama_name(self) -> str:
        return "llama.cpp" if self._llama_cpp else "conda-forge's generic llama.cpp"

    @cached_property
    def llama_servers(self) -> dict[tuple[str, str], LlamaServer]:
        """By weights and by flash attention, since either setting may be the faster on a CPU."""
        servers = {}
        for weights in ("F16", "Q8_0"):
            for flash in ("on", "off"):
                server = LlamaServer(self.llama_command, self.gguf(weights), self.threads, flash)
                servers[weights, flash] = self.enter_context(closing(server))
                self.setup["llama.cpp"] = server.wait_until_ready()
                server.generate(self.small_case.ids, 4)
        return servers

    def gguf(self, weights: str) -> Path:
        """`weights` is F16 or Q8_0."""
        file = ROOT / f"build/smollm2-{weights.lower()}.gguf"
        if not file.exists():
            unfinished = file.with_suffix(".part")
            if weights == "F16":
                output_of([PINNED, "llama-to-gguf", self.model.folder, unfinished, "f16"])
            else:
                output_of([PINNED, "llama-quantize", self.gguf("F16"), unfinished, weights])
            unfinished.rename(file)
        return file

    def peak(self, family: str) -> Peak:
        return measure_peak(self._programs / "runner_bench", family, self.threads)
