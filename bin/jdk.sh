# Sourced by the scripts beside it.

die() {
  printf 'oriel: %s\n' "$*" >&2
  exit 1
}

# Reads the release file, because asking java would cost a JVM's start-up.
is_suitable_jdk() {
  local line
  [[ -x $1/bin/javac && -r $1/release ]] || return 1
  while read -r line; do
    if [[ $line =~ ^JAVA_VERSION=\"([0-9]+) ]]; then
      ((BASH_REMATCH[1] >= 25))
      return
    fi
  done <"$1/release"
  return 1
}

# Sets $jdk to the home of a JDK 25 or later.
find_jdk() {
  local java home=${HOME:-/nonexistent}
  jdk=${JAVA_HOME:-/nonexistent}
  is_suitable_jdk "$jdk" && return
  if java=$(type -P java); then
    java=$(readlink -f -- "$java")
    jdk=${java%/bin/java}
    is_suitable_jdk "$jdk" && return
  fi
  for jdk in /usr/lib/jvm/* /usr/lib64/jvm/* /usr/java/* /opt/java/* /opt/*jdk* \
    "${SDKMAN_DIR:-$home/.sdkman}"/candidates/java/* "$home"/.jdks/* "$home"/.asdf/installs/java/* \
    "$home"/.local/share/mise/installs/java/* "${CONDA_PREFIX:-/nonexistent}"/lib/jvm; do
    is_suitable_jdk "$jdk" && return
  done
  return 1
}

require_jdk() {
  find_jdk || die "found no JDK 25 or later in JAVA_HOME (${JAVA_HOME:-not set}), on the PATH, in /usr/lib/jvm or" \
    "under SDKMAN. Install one, or set JAVA_HOME to it."
}

# Runs Maven on $jdk. The two flags silence the JDK's warnings about Maven's own libraries; older JDKs reject them.
maven() {
  JAVA_HOME=$jdk \
    MAVEN_OPTS="--enable-native-access=ALL-UNNAMED --sun-misc-unsafe-memory-access=allow -XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" \
    mvn --batch-mode "$@"
}
