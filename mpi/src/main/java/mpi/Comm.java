package mpi;

import static io.oriel.runtime.collective.Collectives.IN_PLACE;

import io.oriel.error.ErrorClass;
import io.oriel.error.OrielException;
import io.oriel.runtime.Communicator;
import io.oriel.runtime.collective.Collectives;
import io.oriel.runtime.collective.PerRankBuffer;
import io.oriel.runtime.communicator.CartTopology;
import io.oriel.runtime.communicator.DistGraphTopology;
import io.oriel.runtime.communicator.GraphTopology;
import io.oriel.runtime.communicator.JobCommunicator;
import io.oriel.runtime.p2p.PointToPoint.Mode;
import io.oriel.runtime.p2p.SendRequest;
import java.nio.Buffer;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A communicator, whose ranks exchange messages, make collective calls and create windows together.
 *
 * <p>A blocking collective returns once this rank's own buffers may be used again. A non-blocking one advances while the program computes, and any
 * number may be in flight.
 *
 * <p>The form of a collective that has only one buffer works in place. Displacements count extents of their datatype. A
 * rank other than the root ignores the arguments that are significant only at the root.
 */
public abstract class Comm implements Freeable, Cloneable {
    /** Makes {@link Intracomm#splitType} group the ranks of one node. */
    public static final int TYPE_SHARED = 0;

    private final Keyvals attributes = new Keyvals(Comm.class);
    private volatile Errhandler handler;
    private final Supplier<Errhandler> currentHandler = this::handler;
    private volatile String name;
    private volatile Map<String, String> hints = Map.of();

    /** This field is null before Init, after free, and on a rank that is not a member. */
    private volatile @Nullable JobCommunicator communicator;

    /** The operation that will set the communicator, if this handle comes from {@link #iDup}. */
    private volatile io.oriel.@Nullable Request creation;

    private volatile @Nullable Request request;

    Comm(@Nullable JobCommunicator communicator, Errhandler handler, String name) {
        this.communicator = communicator;
        this.handler = handler;
        this.name = name;
    }

    // These methods describe, copy and free the communicator.

    /** Returns this process's rank. */
    public final int getRank() throws MPIException {
        return call(JobCommunicator::rank);
    }

    /** Returns the number of ranks. */
    public final int getSize() throws MPIException {
        return call(JobCommunicator::size);
    }

    /** Returns the group of the communicator's processes. */
    public final Group getGroup() throws MPIException {
        return new Group(call(JobCommunicator::group));
    }

    /** Returns false, because Oriel has no intercommunicators. */
    public final boolean isInter() throws MPIException {
        return call(_ -> false);
    }

    /** Returns {@link MPI#CART}, {@link MPI#GRAPH}, {@link MPI#DIST_GRAPH} or {@link MPI#UNDEFINED}. */
    public final int getTopology() throws MPIException {
        return call(live -> switch (live.topology()) {
            case CartTopology _ -> MPI.CART;
            case GraphTopology _ -> MPI.GRAPH;
            case DistGraphTopology _ -> MPI.DIST_GRAPH;
            case null -> MPI.UNDEFINED;
        });
    }

    /**
     * Returns the communicator behind this handle. The two share their messages. Calls on the result ignore this
     * handle's error handler.
     */
    public final Communicator getCommunicator() throws MPIException {
        return call(live -> live);
    }

    /**
     * Returns {@link MPI#IDENT} for the same communicator, {@link MPI#CONGRUENT} for the same ranks in the same order,
     * and otherwise what comparing the groups returns.
     */
    public static int compare(Comm first, Comm second) throws MPIException {
        return Errhandler.general().call(() -> {
            int groups = Group.compare(of(first).group(), of(second).group());
            return groups == MPI.IDENT && !first.equals(second) ? MPI.CONGRUENT : groups;
        });
    }

    /**
     * Returns a new communicator with the same ranks, topology, attributes, info and error handler. This call is
     * collective.
     */
    public Comm dup() throws MPIException {
        return dupWithInfo(new Info(hints));
    }

    /** Works like {@link #dup}, but gives the new communicator other info. This call is collective. */
    public Comm dupWithInfo(Info info) throws MPIException {
        Comm duplicate = wrap(call(JobCommunicator::dup));
        duplicate.hints = Info.entriesOf(info);
        attributes.copyTo(duplicate.attributes);
        return duplicate;
    }

    /** Starts a {@link #dup}. The first call on the result waits until its {@link #getRequest} is complete. This call is collective. */
    public Comm iDup() throws MPIException {
        Comm duplicate = wrap(null);
        duplicate.hints = hints;
        attributes.copyTo(duplicate.attributes);
        io.oriel.Request started = call(live -> live.startDup(duplicate::bind));
        duplicate.creation = started;
        duplicate.request = new Request(started, currentHandler);
        return duplicate;
    }

    /** Returns the request of the {@link #iDup} that has made this communicator, or null if none has. */
    public final @Nullable Request getRequest() {
        return request;
    }

    /** Works like {@link #dup}, but reports an error as an {@link IllegalStateException}. */
    @Override
    public Comm clone() {
        try {
            return dup();
        } catch (MPIException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }

    @Override
    public final void free() throws MPIException {
        run(JobCommunicator::close);
        creation = null;
        communicator = null;
        attributes.clear();
    }

    /** Tells whether the communicator was freed, or this rank is not one of its members. */
    public final boolean isNull() {
        return communicator == null && creation == null;
    }

    /** Ends every rank of the job at once, with an exit status. */
    public final void abort(int errorCode) throws MPIException {
        InitState.check();
        InitState.abort(errorCode);
    }

    // Properties.

    /** Returns the communicator's name, which is at first empty. */
    public final String getName() throws MPIException {
        return call(_ -> name);
    }

    /** Sets the communicator's name on this rank. */
    public final void setName(String name) throws MPIException {
        run(_ -> this.name = Errhandler.required(name, "name"));
    }

    /** Returns a copy of the hints that were set. Oriel acts on none of them. */
    public final Info getInfo() throws MPIException {
        return call(_ -> new Info(hints));
    }

    /** Replaces the hints. */
    public final void setInfo(Info info) throws MPIException {
        run(_ -> hints = Info.entriesOf(info));
    }

    /** Returns a new key for attributes of communicators. */
    public static int createKeyval() throws MPIException {
        return Keyvals.createKey(Comm.class);
    }

    /** Frees a key. Values that were set under it stay. */
    public static void freeKeyval(int key) throws MPIException {
        Keyvals.freeKey(Comm.class, key);
    }

    /**
     * Returns the value under a key, or null if there is none. The values of the predefined keys are {@code Integer}s.
     */
    public final @Nullable Object getAttr(int key) throws MPIException {
        Integer predefined = predefinedAttribute(key);
        return this.<@Nullable Object>call(_ -> predefined == null ? attributes.get(key) : predefined);
    }

    /** Stores a value under a key. */
    public final void setAttr(int key, Object value) throws MPIException {
        run(_ -> attributes.set(key, value));
    }

    /** Deletes the value under a key, if there is one. */
    public final void deleteAttr(int key) throws MPIException {
        run(_ -> attributes.delete(key));
    }

    /** Returns the error handler. A new communicator starts with its parent's. */
    public final Errhandler getErrhandler() throws MPIException {
        return call(_ -> handler);
    }

    /** Sets the error handler on this rank. */
    public final void setErrhandler(Errhandler errhandler) throws MPIException {
        run(_ -> handler = Errhandler.required(errhandler, "error handler"));
    }

    /** Ends the job with the code as its status if errors are fatal, and otherwise does nothing. */
    public void callErrhandler(int errorCode) throws MPIException {
        getErrhandler().report(errorCode);
    }

    // Point-to-point messages.

    /** Sends a message, and returns once the buffer may be used again. */
    public final void send(@Nullable Object buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        run(live -> live.send(buffer, count, Datatype.of(type), destination, tag));
    }

    /** Sends a message, and returns once a receive has matched it. */
    public final void sSend(@Nullable Object buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        run(live -> live.pointToPoint().send(buffer, count, Datatype.of(type), destination, tag, Mode.SYNCHRONOUS));
    }

    /** Receives a message of at most {@code count} elements, and returns once it is in the buffer. */
    public final Status recv(@Nullable Object buffer, int count, Datatype type, int source, int tag)
            throws MPIException {
        return new Status(call(live -> live.receive(buffer, count, Datatype.of(type), source, tag)));
    }

    /** Starts a {@link #send}. */
    public final Request iSend(@Nullable Buffer buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        return start(live -> live.startSend(buffer, count, Datatype.of(type), destination, tag));
    }

    /** Starts an {@link #sSend}. */
    public final Request isSend(@Nullable Buffer buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        return start(live ->
                live.pointToPoint().startSend(buffer, count, Datatype.of(type), destination, tag, Mode.SYNCHRONOUS));
    }

    /** Starts a {@link #recv}. */
    public final Request iRecv(@Nullable Buffer buffer, int count, Datatype type, int source, int tag)
            throws MPIException {
        return start(live -> live.startReceive(buffer, count, Datatype.of(type), source, tag));
    }

    /** Sends a copy of a message, and returns at once. The copy counts against the buffer from {@link MPI#attachBuffer} until it has left. */
    public final void bSend(@Nullable Object buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        call(live -> bufferedSend(live, buffer, count, type, destination, tag).get());
    }

    /** Sends a message whose receive has started. Oriel treats it as a {@link #send}. */
    public final void rSend(@Nullable Object buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        send(buffer, count, type, destination, tag);
    }

    /** Does a {@link #bSend}, and returns a request that is complete. */
    public final Request ibSend(@Nullable Buffer buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        return start(live ->
                bufferedSend(live, buffer, count, type, destination, tag).get());
    }

    /** Starts an {@link #rSend}. */
    public final Request irSend(@Nullable Buffer buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        return iSend(buffer, count, type, destination, tag);
    }

    /** Returns an inactive request, each start of which begins a {@link #send}. */
    public final Prequest sendInit(@Nullable Buffer buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        return persistent(live ->
                live.pointToPoint().prepareSend(buffer, count, Datatype.of(type), destination, tag, Mode.STANDARD));
    }

    /** Returns an inactive request, each start of which begins a {@link #sSend}. */
    public final Prequest sSendInit(@Nullable Buffer buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        return persistent(live ->
                live.pointToPoint().prepareSend(buffer, count, Datatype.of(type), destination, tag, Mode.SYNCHRONOUS));
    }

    /** Returns an inactive request, each start of which begins a {@link #bSend}. */
    public final Prequest bSendInit(@Nullable Buffer buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        return persistent(live -> bufferedSend(live, buffer, count, type, destination, tag));
    }

    /** Returns an inactive request, each start of which begins a {@link #rSend}. */
    public final Prequest rSendInit(@Nullable Buffer buffer, int count, Datatype type, int destination, int tag)
            throws MPIException {
        return sendInit(buffer, count, type, destination, tag);
    }

    /** Returns an inactive request, each start of which begins a {@link #recv}. */
    public final Prequest recvInit(@Nullable Buffer buffer, int count, Datatype type, int source, int tag)
            throws MPIException {
        return persistent(live -> live.pointToPoint().prepareReceive(buffer, count, Datatype.of(type), source, tag));
    }

    /** Sends and receives at once, and returns when both are complete. */
    public final Status sendRecv(
            @Nullable Object send,
            int sendCount,
            Datatype sendType,
            int destination,
            int sendTag,
            @Nullable Object receive,
            int receiveCount,
            Datatype receiveType,
            int source,
            int receiveTag)
            throws MPIException {
        return new Status(call(live -> live.pointToPoint()
                .sendReceive(
                        send,
                        sendCount,
                        Datatype.of(sendType),
                        destination,
                        sendTag,
                        receive,
                        receiveCount,
                        Datatype.of(receiveType),
                        source,
                        receiveTag)));
    }

    /** Works like {@link #sendRecv} with one buffer. The message received replaces the one sent. */
    public final Status sendRecvReplace(
            @Nullable Object buffer, int count, Datatype type, int destination, int sendTag, int source, int receiveTag)
            throws MPIException {
        return sendRecv(buffer, count, type, destination, sendTag, buffer, count, type, source, receiveTag);
    }

    /** Waits for a message, and describes it without receiving it. */
    public final Status probe(int source, int tag) throws MPIException {
        return new Status(call(live -> live.pointToPoint().probe(source, tag)));
    }

    /** Works like {@link #probe}, but returns null if there is no such message now. */
    public final @Nullable Status iProbe(int source, int tag) throws MPIException {
        return this.<@Nullable Status>call(live -> {
            io.oriel.runtime.Status found = live.pointToPoint().tryProbe(source, tag);
            return found == null ? null : new Status(found);
        });
    }

    /** Returns the number of bytes that {@link #pack} needs. */
    public final int packSize(int count, Datatype type) throws MPIException {
        return call(_ -> Datatype.toInt(Datatype.of(type).bytes(count), "packed size"));
    }

    /** Copies elements without their holes to a position in an array, and returns the position after them. */
    public final int pack(@Nullable Object buffer, int count, Datatype type, byte[] packed, int position)
            throws MPIException {
        return call(_ -> {
            int bytes = packedBytes(count, type, packed, position);
            if (bytes > 0) {
                Datatype.of(type).pack(Errhandler.required(buffer, "buffer"), count, 0, packed, position, bytes);
            }
            return position + bytes;
        });
    }

    /**
     * Copies packed elements from a position in an array to their places in a buffer, and returns the position after
     * them.
     */
    public final int unpack(byte[] packed, int position, @Nullable Object buffer, int count, Datatype type)
            throws MPIException {
        return call(_ -> {
            int bytes = packedBytes(count, type, packed, position);
            if (bytes > 0) {
                Datatype.of(type).unpack(Errhandler.required(buffer, "buffer"), count, 0, packed, position, bytes);
            }
            return position + bytes;
        });
    }

    // Collectives.

    /** Returns once every rank has called it. */
    public final void barrier() throws MPIException {
        run(JobCommunicator::barrier);
    }

    /** Copies the root's buffer to all ranks. */
    public final void bcast(@Nullable Object buffer, int count, Datatype type, int root) throws MPIException {
        collective(all -> all.broadcast(buffer, count, Datatype.of(type), root));
    }

    /** Gathers a block from every rank at the root, in rank order. */
    public final void gather(
            @Nullable Object send,
            int sendCount,
            Datatype sendType,
            @Nullable Object receive,
            int receiveCount,
            @Nullable Datatype receiveType,
            int root)
            throws MPIException {
        collective(all -> all.gather(
                send,
                sendCount,
                Datatype.of(sendType),
                blocks(receive, receiveCount, onlyAt(root, receiveType)),
                root));
    }

    /** Gathers in place. The root receives into the buffer, and the other ranks send it. */
    public final void gather(@Nullable Object buffer, int count, Datatype type, int root) throws MPIException {
        gather(getRank() == root ? IN_PLACE : buffer, count, type, buffer, count, type, root);
    }

    /** Gathers a block from every rank at the root. Each block has its own count and displacement. */
    public final void gatherv(
            @Nullable Object send,
            int sendCount,
            Datatype sendType,
            @Nullable Object receive,
            int @Nullable [] counts,
            int @Nullable [] displacements,
            @Nullable Datatype receiveType,
            int root)
            throws MPIException {
        collective(all -> all.gather(
                send,
                sendCount,
                Datatype.of(sendType),
                blocks(receive, counts, displacements, onlyAt(root, receiveType)),
                root));
    }

    /** Gathers in place. This form is for the root. */
    public final void gatherv(@Nullable Object receive, int[] counts, int[] displacements, Datatype type, int root)
            throws MPIException {
        gatherv(inPlaceAt(root), 0, type, receive, counts, displacements, type, root);
    }

    /** Sends this rank's block. This form is for the ranks other than the root. */
    public final void gatherv(@Nullable Object send, int count, Datatype type, int root) throws MPIException {
        gatherv(send, count, type, null, null, null, type, root);
    }

    /** Sends each rank its block of the root's buffer. */
    public final void scatter(
            @Nullable Object send,
            int sendCount,
            @Nullable Datatype sendType,
            @Nullable Object receive,
            int receiveCount,
            Datatype receiveType,
            int root)
            throws MPIException {
        collective(all -> all.scatter(
                blocks(send, sendCount, onlyAt(root, sendType)),
                receive,
                receiveCount,
                Datatype.of(receiveType),
                root));
    }

    /** Scatters in place. The root sends from the buffer, and the other ranks receive into it. */
    public final void scatter(@Nullable Object buffer, int count, Datatype type, int root) throws MPIException {
        scatter(buffer, count, type, getRank() == root ? IN_PLACE : buffer, count, type, root);
    }

    /** Sends each rank its block of the root's buffer. Each block has its own count and displacement. */
    public final void scatterv(
            @Nullable Object send,
            int @Nullable [] counts,
            int @Nullable [] displacements,
            @Nullable Datatype sendType,
            @Nullable Object receive,
            int receiveCount,
            Datatype receiveType,
            int root)
            throws MPIException {
        collective(all -> all.scatter(
                blocks(send, counts, displacements, onlyAt(root, sendType)),
                receive,
                receiveCount,
                Datatype.of(receiveType),
                root));
    }

    /** Scatters in place. This form is for the root. */
    public final void scatterv(@Nullable Object send, int[] counts, int[] displacements, Datatype type, int root)
            throws MPIException {
        scatterv(send, counts, displacements, type, inPlaceAt(root), 0, type, root);
    }

    /** Receives this rank's block. This form is for the ranks other than the root. */
    public final void scatterv(@Nullable Object receive, int count, Datatype type, int root) throws MPIException {
        scatterv(null, null, null, type, receive, count, type, root);
    }

    /** Gathers a block from every rank at all ranks, in rank order. */
    public final void allGather(
            @Nullable Object send,
            int sendCount,
            Datatype sendType,
            @Nullable Object receive,
            int receiveCount,
            Datatype receiveType)
            throws MPIException {
        collective(all ->
                all.allGather(send, sendCount, Datatype.of(sendType), blocks(receive, receiveCount, receiveType)));
    }

    /** Gathers in place. This rank's block is already at its position in the buffer. */
    public final void allGather(@Nullable Object buffer, int count, Datatype type) throws MPIException {
        allGather(IN_PLACE, count, type, buffer, count, type);
    }

    /** Gathers a block from every rank at all ranks. Each block has its own count and displacement. */
    public final void allGatherv(
            @Nullable Object send,
            int sendCount,
            Datatype sendType,
            @Nullable Object receive,
            int[] counts,
            int[] displacements,
            Datatype receiveType)
            throws MPIException {
        collective(all -> all.allGather(
                send, sendCount, Datatype.of(sendType), blocks(receive, counts, displacements, receiveType)));
    }

    /** Gathers in place. This rank's block is already at its position in the buffer. */
    public final void allGatherv(@Nullable Object buffer, int[] counts, int[] displacements, Datatype type)
            throws MPIException {
        allGatherv(IN_PLACE, 0, type, buffer, counts, displacements, type);
    }

    /** Sends a separate block from every rank to every rank. */
    public final void allToAll(
            @Nullable Object send,
            int sendCount,
            Datatype sendType,
            @Nullable Object receive,
            int receiveCount,
            Datatype receiveType)
            throws MPIException {
        collective(all -> all.allToAll(blocks(send, sendCount, sendType), blocks(receive, receiveCount, receiveType)));
    }

    /** Sends a separate block from every rank to every rank. Each block has its own count and displacement. */
    public final void allToAllv(
            @Nullable Object send,
            int[] sendCounts,
            int[] sendDisplacements,
            Datatype sendType,
            @Nullable Object receive,
            int[] receiveCounts,
            int[] receiveDisplacements,
            Datatype receiveType)
            throws MPIException {
        collective(all -> all.allToAll(
                blocks(send, sendCounts, sendDisplacements, sendType),
                blocks(receive, receiveCounts, receiveDisplacements, receiveType)));
    }

    /** Combines the buffers of all ranks element by element, and gives the result to the root. */
    public final void reduce(@Nullable Object send, @Nullable Object receive, int count, Datatype type, Op op, int root)
            throws MPIException {
        collective(all -> all.reduce(send, receive, count, Datatype.of(type), Op.forReduction(op, type), root));
    }

    /** Reduces in place. The result replaces the root's elements. */
    public final void reduce(@Nullable Object buffer, int count, Datatype type, Op op, int root) throws MPIException {
        reduce(buffer, buffer, count, type, op, root);
    }

    /** Combines the buffers of all ranks element by element, and gives the result to every rank. */
    public final void allReduce(@Nullable Object send, @Nullable Object receive, int count, Datatype type, Op op)
            throws MPIException {
        collective(all -> all.allReduce(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Reduces in place. The result replaces every rank's elements. */
    public final void allReduce(@Nullable Object buffer, int count, Datatype type, Op op) throws MPIException {
        allReduce(buffer, buffer, count, type, op);
    }

    /** Reduces, and gives each rank its own number of the result's elements. */
    public final void reduceScatter(@Nullable Object send, @Nullable Object receive, int[] counts, Datatype type, Op op)
            throws MPIException {
        collective(all -> all.reduceScatter(send, receive, counts, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Reduces and scatters in place. This rank's share goes to the start of the buffer. */
    public final void reduceScatter(@Nullable Object buffer, int[] counts, Datatype type, Op op) throws MPIException {
        reduceScatter(buffer, buffer, counts, type, op);
    }

    /** Reduces, and gives each rank {@code count} of the result's elements. */
    public final void reduceScatterBlock(
            @Nullable Object send, @Nullable Object receive, int count, Datatype type, Op op) throws MPIException {
        collective(all -> all.reduceScatter(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Reduces and scatters in place. This rank's share goes to the start of the buffer. */
    public final void reduceScatterBlock(@Nullable Object buffer, int count, Datatype type, Op op) throws MPIException {
        reduceScatterBlock(buffer, buffer, count, type, op);
    }

    /** Works like {@link #allToAllv}, but each block has its own type too, and displacements count bytes. */
    public final void allToAllw(
            @Nullable Object send,
            int[] sendCounts,
            int[] sendDisplacements,
            Datatype[] sendTypes,
            @Nullable Object receive,
            int[] receiveCounts,
            int[] receiveDisplacements,
            Datatype[] receiveTypes)
            throws MPIException {
        collective(all -> all.allToAll(
                blocks(send, sendCounts, sendDisplacements, sendTypes),
                blocks(receive, receiveCounts, receiveDisplacements, receiveTypes)));
    }

    /** Sends one block to all of this rank's destinations in the topology, and receives a block from each of its sources. */
    public final void neighborAllGather(
            @Nullable Object send,
            int sendCount,
            Datatype sendType,
            @Nullable Object receive,
            int receiveCount,
            Datatype receiveType)
            throws MPIException {
        collective(all -> all.neighbourAllGather(
                of(this).neighbours(),
                send,
                sendCount,
                Datatype.of(sendType),
                blocks(receive, receiveCount, receiveType)));
    }

    /** Works like {@link #neighborAllGather}, but each received block has its own count and displacement. */
    public final void neighborAllGatherv(
            @Nullable Object send,
            int sendCount,
            Datatype sendType,
            @Nullable Object receive,
            int[] counts,
            int[] displacements,
            Datatype receiveType)
            throws MPIException {
        collective(all -> all.neighbourAllGather(
                of(this).neighbours(),
                send,
                sendCount,
                Datatype.of(sendType),
                blocks(receive, counts, displacements, receiveType)));
    }

    /** Sends a separate block to each of this rank's destinations in the topology, and receives one from each of its sources. */
    public final void neighborAllToAll(
            @Nullable Object send,
            int sendCount,
            Datatype sendType,
            @Nullable Object receive,
            int receiveCount,
            Datatype receiveType)
            throws MPIException {
        collective(all -> all.neighbourAllToAll(
                of(this).neighbours(), blocks(send, sendCount, sendType), blocks(receive, receiveCount, receiveType)));
    }

    /** Works like {@link #neighborAllToAll}, but each block has its own count and displacement. */
    public final void neighborAllToAllv(
            @Nullable Object send,
            int[] sendCounts,
            int[] sendDisplacements,
            Datatype sendType,
            @Nullable Object receive,
            int[] receiveCounts,
            int[] receiveDisplacements,
            Datatype receiveType)
            throws MPIException {
        collective(all -> all.neighbourAllToAll(
                of(this).neighbours(),
                blocks(send, sendCounts, sendDisplacements, sendType),
                blocks(receive, receiveCounts, receiveDisplacements, receiveType)));
    }

    // Non-blocking collectives.

    /** Starts {@link #barrier()}. */
    public final Request iBarrier() throws MPIException {
        return startCollective(Collectives::barrier);
    }

    /** Starts {@link #bcast(Object, int, Datatype, int)}. */
    public final Request iBcast(@Nullable Buffer buffer, int count, Datatype type, int root) throws MPIException {
        return startCollective(all -> all.broadcast(buffer, count, Datatype.of(type), root));
    }

    /** Starts {@link #gather(Object, int, Datatype, Object, int, Datatype, int)}. */
    public final Request iGather(
            @Nullable Buffer send,
            int sendCount,
            Datatype sendType,
            @Nullable Buffer receive,
            int receiveCount,
            @Nullable Datatype receiveType,
            int root)
            throws MPIException {
        return startCollective(all -> all.gather(
                send,
                sendCount,
                Datatype.of(sendType),
                blocks(receive, receiveCount, onlyAt(root, receiveType)),
                root));
    }

    /** Starts {@link #gather(Object, int, Datatype, int)}. */
    public final Request iGather(@Nullable Buffer buffer, int count, Datatype type, int root) throws MPIException {
        return startCollective(all -> all.gather(
                of(this).rank() == root ? IN_PLACE : buffer,
                count,
                Datatype.of(type),
                blocks(buffer, count, type),
                root));
    }

    /** Starts {@link #gatherv(Object, int, Datatype, Object, int[], int[], Datatype, int)}. */
    public final Request iGatherv(
            @Nullable Buffer send,
            int sendCount,
            Datatype sendType,
            @Nullable Buffer receive,
            int @Nullable [] counts,
            int @Nullable [] displacements,
            @Nullable Datatype receiveType,
            int root)
            throws MPIException {
        return startCollective(all -> all.gather(
                send,
                sendCount,
                Datatype.of(sendType),
                blocks(receive, counts, displacements, onlyAt(root, receiveType)),
                root));
    }

    /** Starts {@link #gatherv(Object, int[], int[], Datatype, int)}. */
    public final Request iGatherv(@Nullable Buffer receive, int[] counts, int[] displacements, Datatype type, int root)
            throws MPIException {
        Object inPlace = inPlaceAt(root);
        return startCollective(all -> all.gather(inPlace, 0, null, blocks(receive, counts, displacements, type), root));
    }

    /** Starts {@link #gatherv(Object, int, Datatype, int)}. */
    public final Request iGatherv(@Nullable Buffer send, int count, Datatype type, int root) throws MPIException {
        return iGatherv(send, count, type, null, null, null, type, root);
    }

    /** Starts {@link #scatter(Object, int, Datatype, Object, int, Datatype, int)}. */
    public final Request iScatter(
            @Nullable Buffer send,
            int sendCount,
            @Nullable Datatype sendType,
            @Nullable Buffer receive,
            int receiveCount,
            Datatype receiveType,
            int root)
            throws MPIException {
        return startCollective(all -> all.scatter(
                blocks(send, sendCount, onlyAt(root, sendType)),
                receive,
                receiveCount,
                Datatype.of(receiveType),
                root));
    }

    /** Starts {@link #scatter(Object, int, Datatype, int)}. */
    public final Request iScatter(@Nullable Buffer buffer, int count, Datatype type, int root) throws MPIException {
        return startCollective(all -> all.scatter(
                blocks(buffer, count, type),
                of(this).rank() == root ? IN_PLACE : buffer,
                count,
                Datatype.of(type),
                root));
    }

    /** Starts {@link #scatterv(Object, int[], int[], Datatype, Object, int, Datatype, int)}. */
    public final Request iScatterv(
            @Nullable Buffer send,
            int @Nullable [] counts,
            int @Nullable [] displacements,
            @Nullable Datatype sendType,
            @Nullable Buffer receive,
            int receiveCount,
            Datatype receiveType,
            int root)
            throws MPIException {
        return startCollective(all -> all.scatter(
                blocks(send, counts, displacements, onlyAt(root, sendType)),
                receive,
                receiveCount,
                Datatype.of(receiveType),
                root));
    }

    /** Starts {@link #scatterv(Object, int[], int[], Datatype, int)}. */
    public final Request iScatterv(@Nullable Buffer send, int[] counts, int[] displacements, Datatype type, int root)
            throws MPIException {
        Object inPlace = inPlaceAt(root);
        return startCollective(all -> all.scatter(blocks(send, counts, displacements, type), inPlace, 0, null, root));
    }

    /** Starts {@link #scatterv(Object, int, Datatype, int)}. */
    public final Request iScatterv(@Nullable Buffer receive, int count, Datatype type, int root) throws MPIException {
        return iScatterv(null, null, null, type, receive, count, type, root);
    }

    /** Starts {@link #allGather(Object, int, Datatype, Object, int, Datatype)}. */
    public final Request iAllGather(
            @Nullable Buffer send,
            int sendCount,
            Datatype sendType,
            @Nullable Buffer receive,
            int receiveCount,
            Datatype receiveType)
            throws MPIException {
        return startCollective(all ->
                all.allGather(send, sendCount, Datatype.of(sendType), blocks(receive, receiveCount, receiveType)));
    }

    /** Starts {@link #allGather(Object, int, Datatype)}. */
    public final Request iAllGather(@Nullable Buffer buffer, int count, Datatype type) throws MPIException {
        return startCollective(all -> all.allGather(IN_PLACE, 0, null, blocks(buffer, count, type)));
    }

    /** Starts {@link #allGatherv(Object, int, Datatype, Object, int[], int[], Datatype)}. */
    public final Request iAllGatherv(
            @Nullable Buffer send,
            int sendCount,
            Datatype sendType,
            @Nullable Buffer receive,
            int[] counts,
            int[] displacements,
            Datatype receiveType)
            throws MPIException {
        return startCollective(all -> all.allGather(
                send, sendCount, Datatype.of(sendType), blocks(receive, counts, displacements, receiveType)));
    }

    /** Starts {@link #allGatherv(Object, int[], int[], Datatype)}. */
    public final Request iAllGatherv(@Nullable Buffer buffer, int[] counts, int[] displacements, Datatype type)
            throws MPIException {
        return startCollective(all -> all.allGather(IN_PLACE, 0, null, blocks(buffer, counts, displacements, type)));
    }

    /** Starts {@link #allToAll(Object, int, Datatype, Object, int, Datatype)}. */
    public final Request iAllToAll(
            @Nullable Buffer send,
            int sendCount,
            Datatype sendType,
            @Nullable Buffer receive,
            int receiveCount,
            Datatype receiveType)
            throws MPIException {
        return startCollective(
                all -> all.allToAll(blocks(send, sendCount, sendType), blocks(receive, receiveCount, receiveType)));
    }

    /** Starts {@link #allToAllv(Object, int[], int[], Datatype, Object, int[], int[], Datatype)}. */
    public final Request iAllToAllv(
            @Nullable Buffer send,
            int[] sendCounts,
            int[] sendDisplacements,
            Datatype sendType,
            @Nullable Buffer receive,
            int[] receiveCounts,
            int[] receiveDisplacements,
            Datatype receiveType)
            throws MPIException {
        return startCollective(all -> all.allToAll(
                blocks(send, sendCounts, sendDisplacements, sendType),
                blocks(receive, receiveCounts, receiveDisplacements, receiveType)));
    }

    /** Starts {@link #reduce(Object, Object, int, Datatype, Op, int)}. */
    public final Request iReduce(
            @Nullable Buffer send, @Nullable Buffer receive, int count, Datatype type, Op op, int root)
            throws MPIException {
        return startCollective(
                all -> all.reduce(send, receive, count, Datatype.of(type), Op.forReduction(op, type), root));
    }

    /** Starts {@link #reduce(Object, int, Datatype, Op, int)}. */
    public final Request iReduce(@Nullable Buffer buffer, int count, Datatype type, Op op, int root)
            throws MPIException {
        return iReduce(buffer, buffer, count, type, op, root);
    }

    /** Starts {@link #allReduce(Object, Object, int, Datatype, Op)}. */
    public final Request iAllReduce(@Nullable Buffer send, @Nullable Buffer receive, int count, Datatype type, Op op)
            throws MPIException {
        return startCollective(
                all -> all.allReduce(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Starts {@link #allReduce(Object, int, Datatype, Op)}. */
    public final Request iAllReduce(@Nullable Buffer buffer, int count, Datatype type, Op op) throws MPIException {
        return iAllReduce(buffer, buffer, count, type, op);
    }

    /** Starts {@link #reduceScatter(Object, Object, int[], Datatype, Op)}. */
    public final Request iReduceScatter(
            @Nullable Buffer send, @Nullable Buffer receive, int[] counts, Datatype type, Op op) throws MPIException {
        return startCollective(
                all -> all.reduceScatter(send, receive, counts, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Starts {@link #reduceScatter(Object, int[], Datatype, Op)}. */
    public final Request iReduceScatter(@Nullable Buffer buffer, int[] counts, Datatype type, Op op)
            throws MPIException {
        return iReduceScatter(buffer, buffer, counts, type, op);
    }

    /** Starts {@link #reduceScatterBlock(Object, Object, int, Datatype, Op)}. */
    public final Request iReduceScatterBlock(
            @Nullable Buffer send, @Nullable Buffer receive, int count, Datatype type, Op op) throws MPIException {
        return startCollective(
                all -> all.reduceScatter(send, receive, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Starts {@link #reduceScatterBlock(Object, int, Datatype, Op)}. */
    public final Request iReduceScatterBlock(@Nullable Buffer buffer, int count, Datatype type, Op op)
            throws MPIException {
        return iReduceScatterBlock(buffer, buffer, count, type, op);
    }

    /** Starts {@link #allToAllw}. */
    public final Request iAllToAllw(
            @Nullable Buffer send,
            int[] sendCounts,
            int[] sendDisplacements,
            Datatype[] sendTypes,
            @Nullable Buffer receive,
            int[] receiveCounts,
            int[] receiveDisplacements,
            Datatype[] receiveTypes)
            throws MPIException {
        return startCollective(all -> all.allToAll(
                blocks(send, sendCounts, sendDisplacements, sendTypes),
                blocks(receive, receiveCounts, receiveDisplacements, receiveTypes)));
    }

    /** Starts {@link #neighborAllGather}. */
    public final Request iNeighborAllGather(
            @Nullable Buffer send,
            int sendCount,
            Datatype sendType,
            @Nullable Buffer receive,
            int receiveCount,
            Datatype receiveType)
            throws MPIException {
        return startCollective(all -> all.neighbourAllGather(
                of(this).neighbours(),
                send,
                sendCount,
                Datatype.of(sendType),
                blocks(receive, receiveCount, receiveType)));
    }

    /** Starts {@link #neighborAllGatherv}. */
    public final Request iNeighborAllGatherv(
            @Nullable Buffer send,
            int sendCount,
            Datatype sendType,
            @Nullable Buffer receive,
            int[] counts,
            int[] displacements,
            Datatype receiveType)
            throws MPIException {
        return startCollective(all -> all.neighbourAllGather(
                of(this).neighbours(),
                send,
                sendCount,
                Datatype.of(sendType),
                blocks(receive, counts, displacements, receiveType)));
    }

    /** Starts {@link #neighborAllToAll}. */
    public final Request iNeighborAllToAll(
            @Nullable Buffer send,
            int sendCount,
            Datatype sendType,
            @Nullable Buffer receive,
            int receiveCount,
            Datatype receiveType)
            throws MPIException {
        return startCollective(all -> all.neighbourAllToAll(
                of(this).neighbours(), blocks(send, sendCount, sendType), blocks(receive, receiveCount, receiveType)));
    }

    /** Starts {@link #neighborAllToAllv}. */
    public final Request iNeighborAllToAllv(
            @Nullable Buffer send,
            int[] sendCounts,
            int[] sendDisplacements,
            Datatype sendType,
            @Nullable Buffer receive,
            int[] receiveCounts,
            int[] receiveDisplacements,
            Datatype receiveType)
            throws MPIException {
        return startCollective(all -> all.neighbourAllToAll(
                of(this).neighbours(),
                blocks(send, sendCounts, sendDisplacements, sendType),
                blocks(receive, receiveCounts, receiveDisplacements, receiveType)));
    }

    /** Does {@code inOut = in OP inOut}, without communication. */
    public static void reduceLocal(@Nullable Object in, @Nullable Object inOut, int count, Datatype type, Op op)
            throws MPIException {
        Errhandler.general()
                .run(() -> Collectives.reduceLocal(in, inOut, count, Datatype.of(type), Op.forReduction(op, type)));
    }

    /** Returns a new handle that has the class and the error handler of this one. */
    abstract Comm wrap(@Nullable JobCommunicator other);

    final void bind(JobCommunicator live) {
        communicator = live;
    }

    final Errhandler handler() {
        return handler;
    }

    final <T extends @Nullable Object> T call(Function<JobCommunicator, T> action) throws MPIException {
        return (isNull() ? handler.onceFreed() : handler).<T>call(() -> action.apply(of(this)));
    }

    final void collective(Consumer<Collectives> action) throws MPIException {
        run(live -> action.accept(live.collectivesAllowingShortMessages()));
    }

    final Request startCollective(Function<Collectives, io.oriel.Request> action) throws MPIException {
        return start(
                live -> action.apply(live.collectivesAllowingShortMessages().nonBlocking()));
    }

    private void run(Consumer<JobCommunicator> action) throws MPIException {
        call(live -> {
            action.accept(live);
            return live;
        });
    }

    final Request start(Function<JobCommunicator, io.oriel.Request> action) throws MPIException {
        return new Request(call(action), currentHandler);
    }

    private Prequest persistent(Function<JobCommunicator, Supplier<? extends io.oriel.Request>> prepare)
            throws MPIException {
        return new Prequest(call(prepare), currentHandler);
    }

    private static Supplier<io.oriel.Request> bufferedSend(
            JobCommunicator live, @Nullable Object buffer, int count, Datatype type, int destination, int tag) {
        Supplier<SendRequest> send =
                live.pointToPoint().prepareSend(buffer, count, Datatype.of(type), destination, tag, Mode.BUFFERED);
        long bytes = Datatype.of(type).bytes(count);
        return () -> destination == MPI.PROC_NULL ? send.get() : AttachedBuffer.send(bytes, send, live);
    }

    /** Returns an argument at the root. At any other rank the argument is not significant, and may be null. */
    private @Nullable Datatype onlyAt(int root, @Nullable Datatype type) {
        return of(this).rank() == root ? type : MPI.BYTE;
    }

    private Object inPlaceAt(int root) throws MPIException {
        return call(live -> {
            if (live.rank() != root) {
                throw new OrielException(
                        ErrorClass.ARG, "this form is for the root, rank " + root + ", not for rank " + live.rank());
            }
            return IN_PLACE;
        });
    }

    static JobCommunicator of(@Nullable Comm comm) {
        JobCommunicator live = comm == null ? null : comm.communicator;
        io.oriel.Request creation = live == null && comm != null ? comm.creation : null;
        if (creation != null && comm != null) {
            creation.await();
            live = comm.communicator;
        }
        if (live == null) {
            throw missing(comm);
        }
        return live;
    }

    static OrielException missing(@Nullable Comm comm) {
        return new OrielException(
                ErrorClass.COMM,
                comm == null ? "the communicator is null" : "the communicator was freed, or this rank is not a member");
    }

    private static PerRankBuffer blocks(@Nullable Object buffer, int count, @Nullable Datatype type) {
        return PerRankBuffer.regular(buffer, count, Datatype.of(type));
    }

    private static PerRankBuffer blocks(
            @Nullable Object buffer, int @Nullable [] counts, int @Nullable [] displacements, @Nullable Datatype type) {
        return PerRankBuffer.varying(buffer, counts, displacements, Datatype.of(type));
    }

    private static PerRankBuffer blocks(@Nullable Object buffer, int[] counts, int[] displacements, Datatype[] types) {
        Errhandler.required(types, "array of types");
        return PerRankBuffer.mixed(
                buffer, counts, displacements, rank -> Datatype.of(rank < types.length ? types[rank] : null));
    }

    private static int packedBytes(int count, Datatype type, byte[] packed, int position) {
        long bytes = Datatype.of(type).bytes(count);
        int length = Errhandler.required(packed, "array of packed bytes").length;
        if (position < 0 || bytes > (long) length - position) {
            throw new OrielException(
                    position < 0 ? ErrorClass.ARG : ErrorClass.TRUNCATE,
                    bytes + " packed bytes at position " + position + " do not fit an array of " + length);
        }
        return (int) bytes;
    }

    private static @Nullable Integer predefinedAttribute(int key) throws MPIException {
        return Map.of(
                        MPI.TAG_UB, Integer.MAX_VALUE,
                        MPI.HOST, MPI.PROC_NULL,
                        MPI.IO, MPI.ANY_SOURCE,
                        MPI.WTIME_IS_GLOBAL, 0,
                        MPI.APPNUM, 0,
                        MPI.LASTUSEDCODE, MPI.ERR_LASTCODE,
                        MPI.UNIVERSE_SIZE, MPI.COMM_WORLD.getSize())
                .get(key);
    }
}
