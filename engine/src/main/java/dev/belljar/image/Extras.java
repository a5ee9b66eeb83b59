package dev.belljar.image;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The user's own packages, on top of the toolbox. Each is a name with perhaps a version: no option, path or address. */
public record Extras(List<String> apt, List<String> pip, List<String> npm) {
    private static final int MAX_COUNT = 200;
    private static final int MAX_LENGTH = 200;

    public static final Extras NONE = new Extras(List.of(), List.of(), List.of());

    enum Manager {
        // To apt, a final "-" means "remove".
        APT("([a-z0-9][a-z0-9+.-]*[a-z0-9+])(=[\\w.+:~-]*\\w)?", "ripgrep or ripgrep=13.0.0-4"),
        PIP("([A-Za-z0-9][\\w.-]*)(\\[[\\w.,-]+])?((===?|[<>]=?|[!~]=)[\\w.*+!,<>=~-]+)?", "polars or polars==1.9.0"),
        NPM("((?:@\\w[\\w.-]*/)?\\w[\\w.-]*)(@[\\w^~*<>=][\\w.^~*<>=+-]*)?", "lodash or lodash@4");

        @SuppressWarnings("ImmutableEnumChecker") // A Pattern is.
        private final Pattern form;

        private final String examples;

        Manager(String form, String examples) {
            this.form = Pattern.compile(form);
            this.examples = examples;
        }

        /** Without its version. */
        String nameIn(String wanted) {
            var parts = form.matcher(wanted);
            if (wanted.length() > MAX_LENGTH || !parts.matches()) {
                throw refusal("cannot be \"" + wanted + "\". Give one package of at most " + MAX_LENGTH
                        + " characters, such as " + examples + ", and repeat the flag for more.");
            }
            return parts.group(1);
        }

        /** Of two that name one package, the later counts. */
        private List<String> checked(List<String> packages) {
            var byName = new LinkedHashMap<String, String>();
            for (String wanted : packages) {
                String name = nameIn(wanted);
                byName.put(this == PIP ? name.toLowerCase(Locale.ROOT).replaceAll("[._-]+", "-") : name, wanted);
            }
            if (byName.size() > MAX_COUNT) {
                throw refusal("takes at most " + MAX_COUNT + " packages for one image.");
            }
            return List.copyOf(byName.values());
        }

        private BelljarException refusal(String rest) {
            return new BelljarException(
                    ErrorCode.INVALID_ARGUMENT, "--" + name().toLowerCase(Locale.ROOT) + " " + rest);
        }
    }

    public Extras {
        apt = Manager.APT.checked(apt);
        pip = Manager.PIP.checked(pip);
        npm = Manager.NPM.checked(npm);
    }

    public Extras plus(Extras more) {
        return new Extras(both(apt, more.apt), both(pip, more.pip), both(npm, more.npm));
    }

    /** As the command line takes them. */
    public List<String> flags() {
        return Stream.of(
                        apt.stream().map(each -> "--apt " + each),
                        pip.stream().map(each -> "--pip " + each),
                        npm.stream().map(each -> "--npm " + each))
                .flatMap(each -> each)
                .toList();
    }

    private static List<String> both(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
