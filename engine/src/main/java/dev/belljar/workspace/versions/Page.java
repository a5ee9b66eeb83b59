package dev.belljar.workspace.versions;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ErrorCode;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Part of a list. A cursor names the last item of a page, so the next is right whatever was written in between. */
public final class Page<T> {
    private static final String MARK = "after:";

    private final List<T> items;
    private final Function<T, Object> position;
    private final Optional<Object> last;

    /** @param last the position after which more may follow */
    public Page(List<T> items, Function<T, Object> position, Optional<Object> last) {
        this.items = List.copyOf(items);
        this.position = position;
        this.last = last;
    }

    /** Of up to one more item than a page holds, which shows that more follow. */
    public static <T> Page<T> of(List<T> fetched, int size, Function<T, Object> position) {
        return new Page<>(fetched, position, Optional.empty()).first(size);
    }

    public List<T> items() {
        return items;
    }

    /** The cursor for what follows, if anything does. */
    public Optional<String> next() {
        return last.map(each -> Base64.getUrlEncoder().withoutPadding().encodeToString((MARK + each).getBytes(UTF_8)));
    }

    /** A shorter page, of at least one item. */
    public Page<T> first(int count) {
        int kept = Math.max(1, count);
        return items.size() <= kept
                ? this
                : new Page<>(items.subList(0, kept), position, Optional.of(position.apply(items.get(kept - 1))));
    }

    public static <P> P position(String cursor, Function<String, P> parser) {
        try {
            String text = new String(Base64.getUrlDecoder().decode(cursor), UTF_8);
            if (!text.startsWith(MARK)) {
                throw new IllegalArgumentException("no mark");
            }
            return parser.apply(text.substring(MARK.length()));
        } catch (IllegalArgumentException e) {
            throw new BelljarException(
                    ErrorCode.INVALID_ARGUMENT,
                    "The cursor is not one that this list gave. Pass next_cursor as it came, or none to start again.",
                    e);
        }
    }
}
