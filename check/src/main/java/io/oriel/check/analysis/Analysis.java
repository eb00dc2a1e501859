package io.oriel.check.analysis;

import io.oriel.check.log.AnalysisReply;
import io.oriel.check.log.LogChannel;
import io.oriel.check.log.LogEvent;
import io.oriel.check.log.LogReader;
import io.oriel.check.log.LogWriter;
import io.oriel.check.log.RankStatus;
import io.oriel.runtime.p2p.CommContext;
import io.oriel.transport.Uninterruptible;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The thread on rank 0 that replays the logs of all ranks, in the order of their tickets, and answers the ranks' queries. */
public final class Analysis {
    private static final long PAUSE_NANOS = 2_000_000;
    private static final long DEADLOCK_CHECK_NANOS = 100_000_000;

    private record Query(long number, RankReplay asker, boolean forgets) {}

    private final CommContext world;
    private final Consumer<String> onDeadlock;
    private final List<RankReplay> ranks;
    private final List<VectorClock> clocks;

    @SuppressWarnings("SystemOut") // The reports are the checker's output, however logging is configured.
    private final Findings findings = new Findings(System.err::println);

    private final CollectiveReplay collectives = new CollectiveReplay(findings);
    private final ShadowBudget budget;
    private final Map<Long, WindowReplay> windows = new HashMap<>();

    /** The moment of each send whose message has not been received, by its stamp. */
    private final Map<Long, Timestamp> sends = new HashMap<>();

    private final Deque<Query> queries = new ArrayDeque<>();
    private final DeadlockFinder deadlocks;
    private final DeadlockFinder possibleDeadlocks;
    private final Thread thread =
            Thread.ofPlatform().daemon().name("oriel-check-analysis").unstarted(this::run);
    private long lastWindowId;
    private @Nullable WindowReplay lastWindow;
    private long lastTicket;
    private long lastQuery;
    private boolean hasWarnedOfDeadlock;

    /** @param onDeadlock gets the report, and ends the job */
    public Analysis(CommContext world, Consumer<String> onDeadlock) {
        this.world = world;
        this.onDeadlock = onDeadlock;
        ranks = IntStream.range(0, world.size())
                .mapToObj(rank -> new RankReplay(rank, world.size(), LogChannel.toRank(world, rank)))
                .toList();
        clocks = ranks.stream().map(rank -> rank.clock).toList();
        budget = new ShadowBudget(clocks, findings);
        deadlocks = new DeadlockFinder(
                ranks, Set.of(RankStatus.State.BLOCKED), Duration.ofSeconds(2), this::holdersAgainst);
        possibleDeadlocks = new DeadlockFinder(
                ranks,
                Set.of(RankStatus.State.BLOCKED, RankStatus.State.PARTLY_BLOCKED),
                Duration.ofSeconds(8),
                this::holdersAgainst);
        thread.start();
    }

    public void awaitEnd() {
        Uninterruptible.join(thread);
    }

    private void run() {
        try {
            for (long checkedAt = System.nanoTime(); !ranks.stream().allMatch(rank -> rank.hasExited); ) {
                if (!replayArrived()) {
                    Uninterruptible.sleep(PAUSE_NANOS);
                }
                answerQueries();
                if (System.nanoTime() - checkedAt > DEADLOCK_CHECK_NANOS) {
                    checkedAt = System.nanoTime();
                    findDeadlock();
                }
            }
            findings.printSummary();
            ranks.forEach(rank -> reply(rank, AnalysisReply.FINAL, 0, findings.text()));
            while (!ranks.stream().allMatch(rank -> rank.channel.hasSentAll())) {
                Uninterruptible.sleep(PAUSE_NANOS);
            }
        } catch (RuntimeException | Error e) {
            world.engine().core().failure().record(e);
        } finally {
            ranks.forEach(rank -> rank.channel.close());
        }
    }

    /** Replays events until all ranks need more of them, or wait for a ticket that has not arrived. It tells whether there were any. */
    private boolean replayArrived() {
        boolean hasReplayed = false;
        for (RankReplay rank : ranks) {
            LogReader arrived = rank.in.hasNext() || rank.hasExited ? null : rank.channel.poll();
            rank.in = arrived == null ? rank.in : arrived;
        }
        for (boolean advances = true; advances; hasReplayed |= advances) {
            advances = false;
            for (RankReplay rank : ranks) {
                while (rank.in.hasNext() && (rank.ticket == 0 || rank.ticket == lastTicket + 1)) {
                    lastTicket = Math.max(lastTicket, rank.ticket);
                    rank.ticket = 0;
                    replay(rank.in.nextEvent(), rank);
                    advances = true;
                }
            }
        }
        return hasReplayed;
    }

    private void replay(LogEvent event, RankReplay rank) {
        LogReader in = rank.in;
        switch (event) {
            case TICKET -> rank.ticket = in.next();
            case NAME -> rank.readDefinition();
            case WINDOW -> {
                long id = in.next();
                int size = in.nextInt();
                windows.computeIfAbsent(id, _ -> new WindowReplay(size, clocks, budget, findings))
                        .offerTitle(in.nextText());
            }
            case WINDOW_FREED -> {
                windows.computeIfPresent(in.next(), (_, window) -> window.free() ? null : window);
                lastWindow = null;
            }
            case OPERATION -> new OperationReplay(rank, window(in.next())).replay(this::window);
            case LOCAL_ACCESS -> {
                int site = in.nextInt();
                MemoryAccess access = rank.access(site, in.nextFlag(), null, 0, null);
                ShadowMemory memory = window(in.next()).memory(in.nextInt());
                long offset = in.next();
                memory.access(access, rank.clock, offset, offset + in.next());
            }
            case BUFFER_RACE -> {
                boolean isNew = findings.isNew(rank.nextName(), rank.nextName());
                String report = in.nextText();
                if (isNew) {
                    findings.add(report);
                }
            }
            case SEND -> sends.put(lastTicket, rank.clock.release());
            case MESSAGE_SEEN -> {
                long stamp = in.next();
                rank.clock.acquire(in.nextFlag() ? sends.remove(stamp) : sends.get(stamp));
            }
            case RECEIVE_POSTED -> rank.receivePosted = rank.clock.release();
            case SEND_MATCHED -> rank.clock.acquire(ranks.get(in.nextInt()).receivePosted);
            case ENTER -> collectives.enter(rank);
            case LEAVE -> collectives.leave(rank);
            case STATUS -> rank.status = RankStatus.read(in);
            case HISTORY_DROPPED -> findings.noteDroppedHistory();
            case QUERY -> {
                queries.add(new Query(++lastQuery, rank, in.nextFlag()));
                ranks.stream()
                        .filter(other -> !other.hasExited)
                        .forEach(other -> reply(other, AnalysisReply.CATCH_UP, lastQuery, ""));
            }
            case CAUGHT_UP -> rank.caughtUp = in.next();
            case EXIT -> {
                rank.hasExited = true;
                rank.status = RankStatus.CLOSED;
            }
            default -> window(in.next()).replay(event, rank);
        }
    }

    /** A request may be completed after its window has been freed. It gets a state that nothing keeps. */
    private WindowReplay window(long id) {
        if (id != lastWindowId || lastWindow == null) {
            lastWindowId = id;
            lastWindow = windows.get(id);
        }
        return lastWindow != null ? lastWindow : new WindowReplay(0, clocks, budget, findings);
    }

    private void answerQueries() {
        while (!queries.isEmpty()
                && ranks.stream()
                        .allMatch(rank -> rank.hasExited
                                || rank.caughtUp >= queries.getFirst().number())) {
            Query query = queries.remove();
            reply(query.asker(), AnalysisReply.FINDINGS, query.number(), findings.text());
            if (query.forgets()) {
                findings.forget();
            }
        }
    }

    private static void reply(RankReplay rank, AnalysisReply kind, long number, String text) {
        // Asking makes the channel forget the replies that it has sent.
        boolean _ = rank.channel.hasSentAll();
        rank.channel.send(new LogWriter().add(kind).add(number).add(text).take());
    }

    private List<Integer> holdersAgainst(RankStatus.WantedLock lock) {
        return window(lock.window()).locks.holdersAgainst(lock);
    }

    private void findDeadlock() {
        List<RankReplay> stuck = deadlocks.find();
        if (!stuck.isEmpty()) {
            String report = describe("deadlock: none of these ranks can go on", stuck);
            findings.add(report);
            onDeadlock.accept(report);
            return;
        }
        stuck = possibleDeadlocks.find();
        if (!hasWarnedOfDeadlock && !stuck.isEmpty()) {
            hasWarnedOfDeadlock = true;
            findings.print(describe(
                    "oriel: these ranks have long been waiting for each other, and only another of their threads can end that",
                    stuck));
        }
    }

    private String describe(String heading, List<RankReplay> stuck) {
        return stuck.stream()
                .flatMap(rank -> Stream.concat(
                                rank.status.description().lines(),
                                windows.values().stream()
                                        .flatMap(window -> window.locks.describeHeld(rank.rank, window.title())))
                        .map(line -> "\n  rank " + rank.rank + " " + line))
                .collect(Collectors.joining("", heading, ""));
    }
}
