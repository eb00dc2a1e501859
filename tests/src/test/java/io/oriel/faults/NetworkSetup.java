package io.oriel.faults;

import java.util.Map;

/** How a job's ranks reach one another. On two hosts, rank 2 is alone on the second. */
enum NetworkSetup {
    SM("sm"),
    OFI("ofi"),
    UCX("ucx"),
    TWO_HOSTS("auto"),
    TWO_HOSTS_UCX("ucx");

    private final String name;

    NetworkSetup(String name) {
        this.name = name;
    }

    boolean spansHosts() {
        return this == TWO_HOSTS || this == TWO_HOSTS_UCX;
    }

    Map<String, String> environment() {
        return Map.of(
                "ORIEL_TRANSPORT", name, "ORIEL_LINK_TIMEOUT", ClusterFixture.LINK_TIMEOUT.toSeconds() + " seconds");
    }
}
