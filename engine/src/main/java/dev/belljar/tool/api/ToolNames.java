package dev.belljar.tool.api;

/** The names of the tools that other code refers to. */
public final class ToolNames {
    public static final String CODE_SANDBOX = "iliad_code_sandbox";
    public static final String CODE_EXECUTE = "code_execute";
    public static final String PYTHON = "execute_python";
    public static final String SHELL = "execute_shell_command";
    public static final String GENERATE_TESTS = "generate_tests";
    public static final String FILE_LIST = "file_list";
    public static final String FILE_READ = "file_read";
    public static final String FILE_WRITE = "file_write";
    public static final String FILE_EDIT = "file_edit";

    private ToolNames() {}
}
