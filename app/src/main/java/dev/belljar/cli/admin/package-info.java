/** The operator's commands: accounts, keys, images, backups and checks. */
@NullMarked
package dev.belljar.cli.admin;

import org.jspecify.annotations.NullMarked;
