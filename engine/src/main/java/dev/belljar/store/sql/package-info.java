/** SQLite and PostgreSQL behind one interface, and the migrations. Uses {@code disk}. */
@NullMarked
package dev.belljar.store.sql;

import org.jspecify.annotations.NullMarked;
