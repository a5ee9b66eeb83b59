package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The real launcher, wrapper and poms around a tiny program, which builds quickly and tells what it was given. */
record Checkout(Path folder) {
    private static final String MAIN = """
            package dev.belljar.cli;

            import static java.nio.charset.StandardCharsets.UTF_8;

            import java.io.PrintStream;
            import java.nio.file.Files;
            import java.nio.file.Path;

            public class Main {
                public static void main(String[] arguments) throws Exception {
                    var out = new PrintStream(System.out, true, UTF_8);
                    if (String.join(" ", arguments).startsWith("mcp --pool")) {
                        Runtime.getRuntime().halt(1);
                    }
                    switch (arguments[0]) {
                        case "echo" -> out.print(String.join("|", arguments));
                        case "cat" -> out.print(Files.readString(Path.of(arguments[1])));
                        case "heap" -> out.print(Runtime.getRuntime().maxMemory() >> 20);
                        case "guest" -> out.print(guest(arguments[1]));
                        case "serve" -> {
                            out.println(ProcessHandle.current().pid());
                            System.in.read();
                            out.print(guest("one.py"));
                        }
                        default -> System.in.transferTo(out);
                    }
                }

                static String guest(String name) throws Exception {
                    var in = Main.class.getResourceAsStream("/dev/belljar/guest/" + name);
                    return in == null ? "absent" : new String(in.readAllBytes(), UTF_8);
                }
            }
            """;

    static Checkout create(Path folder) throws Exception {
        Files.createDirectories(folder);
        var copy = new ProcessBuilder(
                ("cp -a --parents belljar scripts mvnw .mvn pom.xml app/pom.xml client/pom.xml core/pom.xml"
                                + " sandbox/pom.xml engine/pom.xml build-tools/pom.xml")
                        .split(" "));
        copy.command().add(folder.toString());
        assertThat(Finished.run(copy.directory(Finished.ROOT.toFile()), "").exitCode())
                .isZero();
        var checkout = new Checkout(folder);
        checkout.write("app/src/main/java/dev/belljar/cli/Main.java", MAIN);
        checkout.write("engine/src/main/java/dev/belljar/Belljar.java", "package dev.belljar; class Belljar {}");
        checkout.write(
                "client/src/main/java/dev/belljar/client/Client.java", "package dev.belljar.client; class Client {}");
        checkout.write("sandbox/guest/one.py", "first");
        checkout.write("sandbox/guest/two.py", "second");
        checkout.write("runtimes/cell.py", "");
        checkout.write("images/list.toml", "");
        return checkout;
    }

    /** A copy with its builds, and with new timestamps. */
    Checkout copyTo(Path target) throws Exception {
        var copy = new ProcessBuilder("cp", "-r", folder.toString(), target.toString());
        assertThat(Finished.run(copy, "").exitCode()).isZero();
        return new Checkout(target);
    }

    Path write(String name, String content) throws IOException {
        var file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, content);
    }

    Path launcher() {
        return folder.resolve("belljar");
    }

    ProcessBuilder command(String... arguments) {
        var words = new ArrayList<>(List.of(launcher().toString()));
        words.addAll(List.of(arguments));
        var command = new ProcessBuilder(words);
        command.environment().keySet().removeIf(name -> name.startsWith("BELLJAR_") || name.equals("JAVA_OPTS"));
        return command;
    }

    Finished run(String... arguments) throws Exception {
        return Finished.run(command(arguments), "");
    }
}
