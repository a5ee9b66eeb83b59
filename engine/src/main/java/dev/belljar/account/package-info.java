/** Accounts, their users and their keys. Uses core and store. */
@NullMarked
package dev.belljar.account;

import org.jspecify.annotations.NullMarked;
