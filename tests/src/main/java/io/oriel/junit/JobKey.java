package io.oriel.junit;

import io.oriel.cluster.Cluster;
import io.oriel.runtime.monitor.CheckPlugin;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;

/**
 * Everything that distinguishes one job from another. Tests with equal keys share JVMs, whatever their setups are
 * called.
 */
record JobKey(
        int size,
        boolean standalone,
        int hosts,
        Map<String, String> environment,
        List<String> jvmOptions,
        List<String> beforeJoin) {
    private static final String TRANSPORT = "ORIEL_TRANSPORT";

    static JobKey plain(int size, boolean standalone) {
        return new JobKey(size, standalone, 1, Map.of(), List.of(), List.of());
    }

    static JobKey of(int size, boolean standalone, Setup setup) {
        if (setup.hosts() < 1 || setup.hosts() > Cluster.MAX_HOSTS) {
            throw new ExtensionConfigurationException(
                    "the setup '" + setup.name() + "' has " + setup.hosts() + " hosts, not 1 to " + Cluster.MAX_HOSTS);
        }
        var environment = new HashMap<String, String>();
        for (String variable : setup.environment()) {
            int equals = variable.indexOf('=');
            if (equals < 1) {
                throw new ExtensionConfigurationException(
                        "the setup '" + setup.name() + "' has the variable '" + variable + "', not NAME=value");
            }
            environment.put(variable.substring(0, equals).strip(), variable.substring(equals + 1));
        }
        List<String> beforeJoin =
                Arrays.stream(setup.beforeJoin()).map(Class::getName).toList();
        return new JobKey(size, standalone, setup.hosts(), environment, List.of(setup.jvmOptions()), beforeJoin);
    }

    boolean namesTransport() {
        return environment.containsKey(TRANSPORT);
    }

    JobKey on(String transport) {
        return with(TRANSPORT, transport);
    }

    JobKey checkedIf(boolean check) {
        return check ? with(CheckPlugin.SETTING, "on") : this;
    }

    private JobKey with(String name, String value) {
        var variables = new HashMap<>(environment);
        variables.put(name, value);
        return new JobKey(size, standalone, hosts, variables, jvmOptions, beforeJoin);
    }
}
