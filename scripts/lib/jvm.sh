# The flags that the JVM runs with.

# The authorities to trust in the place of the runtime's own, if any.
trust_store=

# set_jvm_flags SUBCOMMAND [AOT-FLAG]: sets $jvm_flags. The user's JAVA_OPTS come last, so they win.
set_jvm_flags() {
  local own given="${JAVA_OPTS-} ${JDK_JAVA_OPTIONS-} ${JAVA_TOOL_OPTIONS-} ${_JAVA_OPTIONS-}"
  jvm_flags=(
    -XX:-UsePerfData # Its file in /tmp would outlive kill -9.
    -Xlog:disable -Xlog:all=warning:stderr -XX:+DisplayVMOutputToStderr # stdout is the program's, or MCP's.
    '-Xlog:cds*=off,aot*=off:stderr' # A cache that does not fit this JVM only costs time.
    --enable-native-access=ALL-UNNAMED
    -Xms32m
    # A call spends little time in Java. The optimising compiler would take more CPU from the sandboxes than it saves.
    -XX:TieredStopAtLevel=1
  )
  # The JVM refuses to start with two collectors, or with two sources of classes.
  [[ $given =~ -XX:\+Use[A-Za-z0-9]+GC ]] || jvm_flags+=(-XX:+UseSerialGC)
  if [[ ${2-} && ! $given =~ -Xshare|-XX:[+-]?(AOT|Shared|ArchiveClasses|AutoCreateShared|DumpLoaded|RecordDynamic) ]]; then
    # Not every JVM need know these flags, so they are given only to one that has made a cache with them.
    jvm_flags+=("$2" -XX:+UnlockDiagnosticVMOptions -XX:-AOTRecordTraining -XX:-AOTReplayTraining -XX:-AOTAdapterCaching)
    [[ $given == *FlightRecord* ]] || jvm_flags+=(-XX:-PrintWarnings -XX:-FlightRecorder -XX:+PrintWarnings)
  fi
  [[ ! $trust_store || $given == *javax.net.ssl.trustStore* ]] || jvm_flags+=("-Djavax.net.ssl.trustStore=$trust_store")
  case $1 in
    # A server's first calls should be as quick as its later ones.
    serve) jvm_flags+=(-XX:CompileThresholdScaling=0.02) ;;
    mcp | batch) ;;
    *) jvm_flags+=(-Djdk.reflect.useNativeAccessorOnly=true -XX:CompileThresholdScaling=2) ;;
  esac
  set -f
  for own in ${JAVA_OPTS-}; do
    jvm_flags+=("$own")
  done
  set +f
}

# run_step JAVA-HOME CLASS-PATH AOT-FLAG CLASS ARGUMENT...: runs a step of the build, with none of the user's variables.
run_step() (
  JAVA_OPTS='' JDK_JAVA_OPTIONS='' JAVA_TOOL_OPTIONS='' _JAVA_OPTIONS='' set_jvm_flags run "$3"
  exec env -i PATH="$PATH" HOME="$PWD" LC_ALL="${LC_ALL-}" "$1/bin/java" "${jvm_flags[@]}" -cp "$2" "dev.belljar.$4" "${@:5}"
)

# train_cache JAVA-HOME JAR: writes the AOT cache of an MCP session to ./cache. A refused run, as on macOS, still loads most classes.
train_cache() {
  run_step "$1" "$2" -XX:AOTCacheOutput=cache cli.Main mcp --pool=1 --tools=all --data=data --backend=native <<'SESSION'
{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}
{"jsonrpc": "2.0", "id": 2, "method": "tools/list"}
{"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "iliad_code_sandbox", "arguments": {"language": "python", "code": "print(1)"}}}
{"jsonrpc": "2.0", "id": 4, "method": "tools/call", "params": {"name": "code_execute", "arguments": {"language": "python", "code": "open('a', 'w')"}}}
SESSION
}
