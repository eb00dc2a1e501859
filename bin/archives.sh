# Sourced by bin/oriel: the class-data archives, which halve a job's start-up. See docs/command-line.md.

# Sets $archives to their folder. An archive holds for one JDK and one state of the jars, so each has a folder of its own.
find_archives() {
  local digest
  digest=$(stat -L -c '%n %s %Y' -- "$jdk/lib/modules" "$lib"/*.jar "$lib"/cli/*.jar | md5sum)
  archives=$lib/archives/${digest:0:16}
}

# Runs a small job to learn which classes the command and a rank load, and archives them. The folder appears whole. If
# anything fails it has only a log, and jobs start without. So does a job that comes while another is at this.
make_archives() (
  mkdir -p "$lib/archives" || exit
  exec 9>"$lib/archives/lock"
  flock --nonblock 9 && [[ ! -d $archives ]] || exit 0
  local work=$lib/archives/work jars=("$lib"/*.jar) dump=(-Xshare:dump -XX:+UseSerialGC -XX:-UsePerfData) lists
  rm -rf "$work"
  mkdir "$work" && cd "$work" || exit
  exec </dev/null >log 2>&1
  unset "${!ORIEL_@}" JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS CLASSPATH
  if (exec_tool -XX:DumpLoadedClassList=command.all io.oriel.launcher.cli.Main \
    run -n 2 -cp "$lib/cli/*" -XX:DumpLoadedClassList=%p.rank io.oriel.launcher.cli.CdsTrainingRun); then
    # The JVM cannot archive picocli's classes, which have an old format, once these lines have made it link them.
    grep -v '^@.*\(picocli\|io/oriel/launcher/cli\)' command.all >command.list
    (exec_tool "${dump[@]}" -XX:SharedClassListFile=command.list -XX:SharedArchiveFile=command.jsa) || rm -f command.jsa &
    lists=(*.rank)
    local IFS=:
    "$jdk/bin/java" "${dump[@]}" --enable-native-access=ALL-UNNAMED --add-modules=jdk.incubator.vector \
      -XX:SharedClassListFile="${lists[0]}" -XX:SharedArchiveFile=rank.jsa -cp "${jars[*]}" || rm -f rank.jsa
    wait
  fi
  mv -T "$work" "$archives"
)
