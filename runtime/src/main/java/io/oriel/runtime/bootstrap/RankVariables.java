package io.oriel.runtime.bootstrap;

import io.oriel.config.Config;
import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import java.util.ArrayList;
import java.util.List;

/** Reads the variables with which PyTorch-style operators describe a job that has no launcher. */
final class RankVariables {
    private static final String RANK = "RANK";
    private static final String SIZE = "WORLD_SIZE";
    private static final String HOST = "MASTER_ADDR";
    private static final String PORT = "MASTER_PORT";
    private static final String TOKEN = "ORIEL_TOKEN";

    private RankVariables() {}

    /** Tells whether the process is meant to be a rank of such a job. Scripts also set the address and the port for other programs. */
    static boolean arePresent(Config config) {
        return isSet(config, RANK) || isSet(config, SIZE) || isSet(config, TOKEN);
    }

    static Bootstrap join(Config config) {
        if (config.get(SIZE, "").equals("1") && config.get(RANK, "0").equals("0")) {
            return new SingletonBootstrap();
        }
        List<String> missing = new ArrayList<>();
        for (String name : List.of(RANK, SIZE, HOST, PORT, TOKEN)) {
            if (!isSet(config, name)) {
                missing.add(name);
            }
        }
        if (!missing.isEmpty()) {
            throw new OrielException(
                    ErrorClass.ARG,
                    ("the environment describes a rank of a job without a launcher, but lacks %s. Set %s"
                                    + " as well, or set %s to 1 for a job of one rank")
                            .formatted(String.join(" and ", missing), missing.size() == 1 ? "it" : "them", SIZE));
        }
        int size = number(config, SIZE, 1, Integer.MAX_VALUE);
        int rank = number(config, RANK, 0, size - 1);
        var address = RendezvousAddress.of(config.find(HOST), number(config, PORT, 1, 65535), config.find(TOKEN));
        return TcpBootstrap.join(rank, size, address, config);
    }

    private static int number(Config config, String name, int least, int most) {
        String text = config.get(name, "");
        long value = text.matches("\\d{1,10}") ? Long.parseLong(text) : -1;
        if (value < least || value > most) {
            throw new OrielException(
                    ErrorClass.ARG, "%s is '%s', not a number from %d to %d".formatted(name, text, least, most));
        }
        return (int) value;
    }

    private static boolean isSet(Config config, String name) {
        return !config.get(name, "").isEmpty();
    }
}
