package io.oriel.runtime.cli;

import io.oriel.runtime.launch.RankJvm;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What {@code bin/oriel} tells the JVM that runs the command. */
final class Installation {
    private Installation() {}

    /** Returns the absolute paths of the jars that a program needs, which do not include the command's own. */
    static List<String> jars() {
        String jars = Objects.requireNonNull(System.getProperty("oriel.jars"), "start this through bin/oriel");
        return List.of(jars.split(":", -1));
    }

    static String version() {
        return Objects.requireNonNullElse(Installation.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    /** Returns the user's environment. JVM options in it are meant for ranks, so the script hides them from this JVM. */
    static Map<String, String> environment() {
        var environment = new HashMap<>(System.getenv());
        environment.putAll(hiddenVariables());
        return environment;
    }

    static Map<String, String> hiddenVariables() {
        var hidden = new HashMap<String, String>();
        for (String variable : RankJvm.OPTION_VARIABLES) {
            String value = System.getenv("ORIEL_RANK_" + variable);
            if (value != null) {
                hidden.put(variable, value);
            }
        }
        return hidden;
    }
}
