/** Accounts, their users, keys and limits. Uses config, core and store. */
@NullMarked
package dev.belljar.account;

import org.jspecify.annotations.NullMarked;
