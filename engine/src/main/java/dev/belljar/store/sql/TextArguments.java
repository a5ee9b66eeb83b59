package dev.belljar.store.sql;

import java.sql.Types;
import java.util.regex.Pattern;
import org.jdbi.v3.core.argument.AbstractArgumentFactory;
import org.jdbi.v3.core.argument.Argument;
import org.jdbi.v3.core.config.ConfigRegistry;

/**
 * Lets a search for a name or an id with a NUL find nothing, as in SQLite, where PostgreSQL would refuse the statement.
 * The next character takes its place, which no name or id has either. To store a NUL is still refused.
 */
final class TextArguments extends AbstractArgumentFactory<String> {
    private static final Pattern SEARCH = Pattern.compile("\\s*(SELECT|DELETE)\\b");

    TextArguments() {
        super(Types.VARCHAR);
    }

    @Override
    protected Argument build(String value, ConfigRegistry config) {
        return (position, statement, context) -> statement.setString(
                position,
                value.contains("\0") && SEARCH.matcher(context.getRawSql()).lookingAt()
                        ? value.replace('\0', '\1')
                        : value);
    }
}
