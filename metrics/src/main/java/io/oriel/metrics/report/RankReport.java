package io.oriel.metrics.report;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * One rank's part of the report. It is sent through the launcher, so its size must not grow with that of the job.
 *
 * @param nanos the time from joining the job to closing it
 * @param outsideWindows the waits for messages and in collectives
 * @param windows the totals of the windows, by label
 * @param byBlock the bytes of this rank's operations on each {@linkplain #blockSize block} of ranks
 * @param heaviest the pairs of ranks with the most bytes, of those in which this rank is the origin
 * @param network the library, provider and device of the rank's network transport, or empty if it has none
 */
record RankReport(
        long nanos,
        WindowTotals outsideWindows,
        Map<String, WindowTotals> windows,
        List<Long> byBlock,
        List<Pair> heaviest,
        String network) {
    static final int MAX_PAIRS = 10;
    private static final int MAX_BLOCKS = 64;

    record Pair(int origin, int target, long bytes) {
        static final Comparator<Pair> HEAVIEST_FIRST =
                Comparator.comparingLong(Pair::bytes).reversed();
    }

    /** Returns how many consecutive ranks share a row, and a column, of the traffic table. */
    static int blockSize(int ranks) {
        return Math.ceilDiv(ranks, MAX_BLOCKS);
    }

    static RankReport of(
            int rank,
            long nanos,
            WindowTotals outsideWindows,
            Map<String, WindowTotals> windows,
            long[] byTarget,
            String network) {
        int size = blockSize(byTarget.length);
        long[] byBlock = new long[Math.ceilDiv(byTarget.length, size)];
        for (int target = 0; target < byTarget.length; target++) {
            byBlock[target / size] += byTarget[target];
        }
        List<Pair> heaviest = IntStream.range(0, byTarget.length)
                .filter(target -> byTarget[target] > 0)
                .mapToObj(target -> new Pair(rank, target, byTarget[target]))
                .sorted(Pair.HEAVIEST_FIRST)
                .limit(MAX_PAIRS)
                .toList();
        return new RankReport(
                nanos, outsideWindows, windows, Arrays.stream(byBlock).boxed().toList(), heaviest, network);
    }

    WindowTotals total() {
        WindowTotals total = WindowTotals.sum(windows.values());
        total.add(outsideWindows);
        return total;
    }

    byte[] encode() {
        var bytes = new ByteArrayOutputStream();
        try (var out = new DataOutputStream(new DeflaterOutputStream(bytes))) {
            out.writeUTF(network);
            out.writeLong(nanos);
            outsideWindows.write(out);
            out.writeInt(windows.size());
            for (Map.Entry<String, WindowTotals> window : windows.entrySet()) {
                out.writeUTF(window.getKey());
                window.getValue().write(out);
            }
            out.writeInt(byBlock.size());
            for (long block : byBlock) {
                out.writeLong(block);
            }
            out.writeInt(heaviest.size());
            for (Pair pair : heaviest) {
                out.writeInt(pair.target());
                out.writeLong(pair.bytes());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    static RankReport decode(int rank, byte[] bytes) {
        try (var in = new DataInputStream(new InflaterInputStream(new ByteArrayInputStream(bytes)))) {
            String network = in.readUTF();
            var rankReport = new RankReport(
                    in.readLong(),
                    WindowTotals.read(in),
                    new LinkedHashMap<>(),
                    new ArrayList<>(),
                    new ArrayList<>(),
                    network);
            for (int left = in.readInt(); left > 0; left--) {
                rankReport.windows.put(in.readUTF(), WindowTotals.read(in));
            }
            for (int left = in.readInt(); left > 0; left--) {
                rankReport.byBlock.add(in.readLong());
            }
            for (int left = in.readInt(); left > 0; left--) {
                rankReport.heaviest.add(new Pair(rank, in.readInt(), in.readLong()));
            }
            return rankReport;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
