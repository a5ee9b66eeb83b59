package dev.belljar.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.belljar.core.ByteSize;
import dev.belljar.core.Cancellation;
import dev.belljar.core.Json;
import dev.belljar.sandbox.Frame.Kind;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Whatever a guest sends ends in an IOException that gives a reason, or in a result that the guest really reported. */
class HostileGuestTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final Collector.Caps CAPS = new Collector.Caps(3, 6, 4, 6, 4);

    /** A run that prints "ab" and exits with 3, and then a collection of two files. */
    private static final List<Frame> RUN = List.of(
            frame(Kind.STDOUT, "a"),
            frame(Kind.STDOUT, "b"),
            frame(
                    Kind.ENDED,
                    "{'exit':{'status':3,'signal':0},'usage':{'cpu_nanos':1,'peak_memory_bytes':1,'memory_kills':0}}"));

    private static final List<Frame> COLLECTION = List.of(
            frame(
                    Kind.CHANGED,
                    "{'path':'d/f','kind':'file','mode':420,'modified_nanos':1,'size':3,'target':'','replaced':false}"),
            frame(Kind.DATA, "xy"),
            frame(Kind.DATA, "z"),
            frame(Kind.SKIPPED, "{'path':'l','reason':'special'}"),
            frame(
                    Kind.CHANGED,
                    "{'path':'g','kind':'file','mode':493,'modified_nanos':1,'size':0,'target':'','replaced':false}"),
            frame(
                    Kind.ENTRY,
                    "{'path':'d','kind':'folder','mode':448,'modified_nanos':1,'size':0,'target':'','replaced':false}"),
            frame(Kind.COLLECTED, "{'complete':true,'plain':true}"));

    private static final List<Frame> CELL = List.of(
            frame(Kind.REPLY, "answer"),
            frame(Kind.ENDED, "{'state':'kept','exit':null,'warnings':[],'before':null,'usage':null}"));

    private static final List<Frame> OTHERS = List.of(
            frame(Kind.DONE, "{'usage':null,'refusal':null}"),
            frame(Kind.FAILED, "{'reason':'failed','message':'why'}"),
            frame(Kind.REMOVED, "{'path':'g'}"),
            frame(
                    Kind.ENTRY,
                    "{'path':'g','kind':'link','mode':511,'modified_nanos':1,'size':0,'target':'d','replaced':false}"),
            frame(Kind.ENDED, "{'state':'lost','exit':{'status':0,'signal':9},'warnings':['w']}"),
            frame(Kind.EXITED, ""),
            frame(Kind.CREDIT, "\0\0\0\1"));

    private static final List<String> VALUES = List.of(
            "null",
            "-1",
            "256",
            "1.5",
            "99999999999999999999",
            "true",
            "[]",
            "[null]",
            "{}",
            "''",
            "'../x'",
            "'/x'",
            "'a//b'",
            "'a/./b'",
            "'a/..'",
            "'a/b/c/d'",
            "'\\u0000'",
            "'\\ud800'",
            "'lost'",
            "'g'");

    private static final byte[] HONEST = ByteBuffer.allocate(
                    bytes(RUN).length + bytes(COLLECTION).length + bytes(CELL).length)
            .put(ScriptedGuest.bytes(RUN, 1))
            .put(ScriptedGuest.bytes(COLLECTION, 2))
            .put(ScriptedGuest.bytes(CELL, 3))
            .array();

    @Property(seed = "5", tries = 200)
    void framesSurviveAnyChunking(@ForAll long seed) throws IOException {
        assertHonest(ScriptedGuest.saying(HONEST, seed));
    }

    @Example
    void aStreamThatIsCutAnywhereIsAnErrorWithAReason() {
        for (int length = 0; length < HONEST.length; length++) {
            byte[] cut = Arrays.copyOf(HONEST, length);
            assertThatIOException()
                    .isThrownBy(() -> assertHonest(ScriptedGuest.saying(cut, 0)))
                    .withMessageContaining("its supervisor");
        }
    }

    @Property(seed = "5", tries = 1500)
    void noStreamMakesARunCrashOrInventsItsExit(@ForAll("streams") byte[] said) {
        attempt(said, sandbox -> {
            var outcome = run(sandbox, new ByteArrayOutputStream(), Optional.empty());
            assertThat(outcome.exitCode()).isBetween(0, 255);
            assertThat(outcome.usage().cpu().orElse(Duration.ZERO).isNegative()).isFalse();
            assertThat(new String(said, UTF_8)).contains("\"status\":", "\"signal\":");
            // No honest frame here says 0 and 0.
            assertThat(outcome.exitCode()).isNotZero();
        });
    }

    @Property(seed = "5", tries = 1500)
    void noStreamMakesACellCrashOrPassWithoutAnAnswer(@ForAll("streams") byte[] said) {
        attempt(said, sandbox -> {
            var ended = cell(sandbox);
            var report = ended.session().orElseThrow();
            assertThat(report.answer().isEmpty()).isEqualTo(report.state() == Cell.State.LOST);
            assertThat(report.answer().isPresent() || ended.exitCode() != 0).isTrue();
            assertThat(report.warnings()).doesNotContainNull();
        });
    }

    @Property(seed = "5", tries = 1500)
    void noStreamLeadsAFileOutOrPassesTheCaps(@ForAll("streams") byte[] said) {
        var notes = new Notes();
        attempt(said, sandbox -> sandbox.collect(CAPS, notes));
        assertThat(notes.lines).hasSizeLessThanOrEqualTo(CAPS.entries() + 1).noneMatch(line -> line.startsWith("null"));
        for (String line : notes.lines) {
            if (line.startsWith("changed ")) {
                String path = line.substring(0, line.indexOf(": ")).replaceFirst("changed (to \\d+ )?", "");
                assertThat(Path.of("/work").resolve(path).normalize()).hasToString("/work/" + path);
                assertThat(line.length() - line.indexOf(": ") - 2L).isLessThanOrEqualTo(CAPS.fileBytes());
            }
        }
    }

    @Property(seed = "5", tries = 300)
    void noStreamMakesTheOtherExchangesCrash(@ForAll("streams") byte[] said) {
        attempt(said, sandbox -> assertThat(sandbox.reset()).isEmpty());
        attempt(said, sandbox -> sandbox.take("/tmp", CAPS, new Notes()));
        attempt(said, Sandbox::freeze);
        attempt(said, sandbox -> sandbox.connect(1).input().readAllBytes());
        attempt(said, sandbox -> sandbox.spawn(Command.of("true")).await(OutputListener.NONE));
        attempt(said, sandbox -> {
            sandbox.unstage("g");
            sandbox.settle();
        });
    }

    @Example
    void aFloodOnAStreamThatNobodyReadsIsRefused() throws IOException {
        var sandbox = ScriptedGuest.repeating(
                bytes(List.of(frame(Kind.READY, "{\"pid\":2}"), new Frame(Kind.STDOUT, new byte[1000]))));
        var _ = sandbox.spawn(Command.of("unread"));
        assertThatIOException().isThrownBy(sandbox::freeze).withMessageContaining("more than it had credit for");
    }

    @Example
    void aGuestThatNeverStopsTalkingIsEndedAtTheDeadline() throws IOException {
        var sandbox = ScriptedGuest.repeating(bytes(List.of(Frame.empty(Kind.STDOUT))));
        var program = new Program("", "", Optional.empty(), Duration.ofMillis(1), ByteSize.kibibytes(1));
        assertThat(sandbox.run(program, OutputListener.NONE, new Cancellation()).endedBy())
                .isEqualTo(EndedBy.TIMEOUT);
    }

    /** Honest exchanges with frames spoilt, swapped for others or added, and plain noise. */
    @Provide
    Arbitrary<byte[]> streams() {
        var all = Stream.of(RUN, COLLECTION, CELL, OTHERS).flatMap(List::stream).toList();
        var noise = Arbitraries.bytes().array(byte[].class).ofMaxSize(12);
        var any = Arbitraries.oneOf(
                Arbitraries.of(all),
                Arbitraries.of(all).flatMap(HostileGuestTest::spoilt),
                Combinators.combine(Arbitraries.of(Kind.class), noise).as(Frame::new));
        var edited = Arbitraries.of(List.of(RUN, COLLECTION, CELL))
                .flatMap(frames -> Arbitraries.integers()
                        .between(0, frames.size() - 1)
                        .flatMap(at -> Arbitraries.oneOf(spoilt(frames.get(at)), any)
                                .map(other -> {
                                    var copy = frames.toArray(Frame[]::new);
                                    copy[at] = other;
                                    return List.of(copy);
                                })));
        return Arbitraries.oneOf(
                edited.map(HostileGuestTest::bytes), any.list().ofMaxSize(5).map(HostileGuestTest::bytes), noise);
    }

    /** With one field missing, or with a value that does not belong there. */
    private static Arbitrary<Frame> spoilt(Frame frame) {
        if (frame.payload().length == 0 || frame.payload()[0] != '{') {
            return Arbitraries.of("", "{}", "null", "12345").map(text -> frame(frame.kind(), text));
        }
        var fields = Json.parse(frame.payload(), "A frame").properties();
        var others = Arbitraries.of(VALUES).optional();
        return Combinators.combine(Arbitraries.of(List.copyOf(fields)), others).as((spoilt, value) -> {
            var kept = fields.stream()
                    .filter(field -> !field.equals(spoilt))
                    .map(field -> "'" + field.getKey() + "':" + field.getValue());
            var changed = value.map(text -> "'" + spoilt.getKey() + "':" + text).stream();
            return frame(
                    frame.kind(),
                    "{" + String.join(",", Stream.concat(kept, changed).toList()) + "}");
        });
    }

    private interface Exchange {
        void with(Sandbox sandbox) throws IOException;
    }

    private static void attempt(byte[] said, Exchange exchange) {
        try {
            exchange.with(ScriptedGuest.saying(said, said.length));
        } catch (IOException e) {
            assertThat(e.getMessage()).isNotNull().hasSizeLessThan(200);
        }
    }

    private static void assertHonest(Sandbox sandbox) throws IOException {
        var printed = new ByteArrayOutputStream();
        assertThat(run(sandbox, printed, Optional.empty()).exitCode()).isEqualTo(3);
        assertThat(printed).hasToString("ab");
        var notes = new Notes();
        assertThat(sandbox.collect(CAPS, notes)).isTrue();
        assertThat(notes.lines).containsExactly("changed d/f: xyz", "SPECIAL l", "changed to 755 g: ");
        assertThat(cell(sandbox).session().orElseThrow().answer().orElseThrow())
                .asString(UTF_8)
                .isEqualTo("answer");
    }

    private static Outcome run(Sandbox sandbox, ByteArrayOutputStream printed, Optional<InputStream> stdin)
            throws IOException {
        var program = new Program("", "", stdin, MINUTE, ByteSize.kibibytes(1));
        return sandbox.run(program, (_, bytes) -> printed.writeBytes(bytes), new Cancellation());
    }

    private static Outcome cell(Sandbox sandbox) throws IOException {
        var cell = new Cell(Cell.Action.RUN, false).of("", MINUTE, ByteSize.kibibytes(1));
        return sandbox.run(cell, OutputListener.NONE, new Cancellation());
    }

    private static Frame frame(Kind kind, String text) {
        return new Frame(kind, text.replace('\'', '"').getBytes(UTF_8));
    }

    private static byte[] bytes(List<Frame> frames) {
        return ScriptedGuest.bytes(frames);
    }
}
