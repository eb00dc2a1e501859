package io.oriel.rdma.ofi;

/**
 * The parts of libfabric's headers that Oriel uses. Each nested type stands for the struct of that name, and holds the
 * offsets of its members and, in {@code BYTES}, its size. A test derives the C names from these names, and compares
 * every value with the headers.
 */
final class FabricAbi {
    /** The oldest libfabric that Oriel supports. */
    static final int OLDEST_VERSION = 1 << 16 | 17;

    /** The interface version that Oriel asks for where the library has it. Below it, efa leaves some devices' RDMA off. */
    static final int PREFERRED_VERSION = 1 << 16 | 18;

    /** Enough bytes for any struct that has no {@code BYTES}. Those structs grow between versions. */
    static final int MAX_STRUCT_BYTES = 256;

    static final long FI_MSG = 1L << 1;
    static final long FI_RMA = 1L << 2;
    static final long FI_ATOMIC = 1L << 4;
    static final long FI_READ = 1L << 8;
    static final long FI_WRITE = 1L << 9;
    static final long FI_RECV = 1L << 10;
    static final long FI_SEND = 1L << 11;
    static final long FI_REMOTE_READ = 1L << 12;
    static final long FI_REMOTE_WRITE = 1L << 13;
    static final long FI_COMPLETION = 1L << 24;
    static final long FI_INJECT_COMPLETE = 1L << 26;
    static final long FI_DELIVERY_COMPLETE = 1L << 28;
    static final long FI_LOCAL_COMM = 1L << 51;
    static final long FI_REMOTE_COMM = 1L << 52;
    static final long FI_SOURCE = 1L << 57;
    static final long FI_NAMED_RX_CTX = 1L << 58;
    static final long FI_FETCH_ATOMIC = 1L << 58;
    static final long FI_COMPARE_ATOMIC = 1L << 59;

    static final long FI_CONTEXT2 = 1L << 52;
    static final long FI_CONTEXT = 1L << 59;

    static final long FI_ORDER_RAR = 1L;
    static final long FI_ORDER_RAW = 1L << 1;
    static final long FI_ORDER_WAR = 1L << 3;
    static final long FI_ORDER_WAW = 1L << 4;
    static final long FI_ORDER_SAS = 1L << 8;
    static final long FI_ORDER_ATOMIC_RAR = 1L << 36;
    static final long FI_ORDER_ATOMIC_RAW = 1L << 37;
    static final long FI_ORDER_ATOMIC_WAR = 1L << 38;
    static final long FI_ORDER_ATOMIC_WAW = 1L << 39;

    static final int FI_MR_BASIC = 1;
    static final int FI_MR_LOCAL = 1 << 2;
    static final int FI_MR_VIRT_ADDR = 1 << 4;
    static final int FI_MR_ALLOCATED = 1 << 5;
    static final int FI_MR_PROV_KEY = 1 << 6;
    static final int FI_MR_ENDPOINT = 1 << 9;

    static final long FI_ADDR_UNSPEC = -1;
    static final int FI_SOCKADDR = 1;
    static final int FI_SOCKADDR_IN6 = 3;
    static final int FI_EP_RDM = 3;
    static final int FI_THREAD_SAFE = 1;
    static final int FI_THREAD_DOMAIN = 3;
    static final int FI_RM_ENABLED = 2;
    static final int FI_CQ_FORMAT_MSG = 2;
    static final int FI_WAIT_NONE = 0;
    static final int FI_WAIT_FD = 3;
    static final int FI_GETWAIT = 5;
    static final int FI_ENABLE = 6;

    static final int FI_INT32 = 4;
    static final int FI_UINT32 = 5;
    static final int FI_INT64 = 6;
    static final int FI_UINT64 = 7;
    static final int FI_MIN = 0;
    static final int FI_MAX = 1;
    static final int FI_SUM = 2;
    static final int FI_BOR = 6;
    static final int FI_BAND = 7;
    static final int FI_BXOR = 9;
    static final int FI_ATOMIC_READ = 10;
    static final int FI_ATOMIC_WRITE = 11;
    static final int FI_CSWAP = 12;

    static final int FI_EIO = 5;
    static final int FI_EAGAIN = 11;
    static final int FI_ENOMEM = 12;
    static final int FI_EACCES = 13;
    static final int FI_EFAULT = 14;
    static final int FI_EINVAL = 22;
    static final int FI_ENODATA = 61;
    static final int FI_EMSGSIZE = 90;
    static final int FI_EKEYREJECTED = 129;
    static final int FI_EAVAIL = 259;
    static final int FI_ENOKEY = 266;

    private FabricAbi() {}

    interface FiInfo {
        int NEXT = 0;
        int CAPS = 8;
        int MODE = 16;
        int ADDR_FORMAT = 24;
        int TX_ATTR = 72;
        int RX_ATTR = 80;
        int EP_ATTR = 88;
        int DOMAIN_ATTR = 96;
        int FABRIC_ATTR = 104;
    }

    interface FiTxAttr {
        int OP_FLAGS = 16;
        int MSG_ORDER = 24;
        int INJECT_SIZE = 40;
    }

    interface FiRxAttr {
        int MSG_ORDER = 24;
        int SIZE = 48;
    }

    interface FiEpAttr {
        int TYPE = 0;
        int MAX_MSG_SIZE = 16;
        int MAX_ORDER_RAW_SIZE = 32;
        int MAX_ORDER_WAR_SIZE = 40;
        int MAX_ORDER_WAW_SIZE = 48;
        int TX_CTX_CNT = 64;
        int RX_CTX_CNT = 72;
    }

    interface FiDomainAttr {
        int NAME = 8;
        int THREADING = 16;

        int RESOURCE_MGMT = 28;
        int AV_TYPE = 32;
        int MR_MODE = 36;
        int MR_KEY_SIZE = 40;
        int MAX_EP_TX_CTX = 88;
        int MAX_EP_RX_CTX = 96;
    }

    interface FiFabricAttr {
        int PROV_NAME = 16;
    }

    interface FiAvAttr {
        int TYPE = 0;
        int RX_CTX_BITS = 4;
        int COUNT = 8;
    }

    interface FiCqAttr {
        int SIZE = 0;
        int FORMAT = 16;
        int WAIT_OBJ = 20;
    }

    interface FiAtomicAttr {
        int COUNT = 0;
    }

    interface FiContext2 {
        int BYTES = 64;
    }

    interface FiCqMsgEntry {
        int OP_CONTEXT = 0;
        int LEN = 16;
        int BYTES = 24;
    }

    interface FiCqErrEntry {
        int OP_CONTEXT = 0;
        int ERR = 56;
        int PROV_ERRNO = 60;
        int ERR_DATA = 64;
    }

    interface FiMsg {
        int MSG_IOV = 0;
        int DESC = 8;
        int IOV_COUNT = 16;
        int ADDR = 24;
        int CONTEXT = 32;
        int BYTES = 48;
    }

    interface FiMsgRma {
        int MSG_IOV = 0;
        int DESC = 8;
        int IOV_COUNT = 16;
        int ADDR = 24;
        int RMA_IOV = 32;
        int RMA_IOV_COUNT = 40;
        int CONTEXT = 48;
        int BYTES = 64;
    }

    interface FiMsgAtomic {
        int MSG_IOV = 0;
        int DESC = 8;
        int IOV_COUNT = 16;
        int ADDR = 24;
        int RMA_IOV = 32;
        int RMA_IOV_COUNT = 40;
        int DATATYPE = 48;
        int OP = 52;
        int CONTEXT = 56;
        int BYTES = 72;
    }

    interface FiIoc {
        int ADDR = 0;
        int COUNT = 8;
        int BYTES = 16;
    }

    interface FiRmaIov {
        int ADDR = 0;
        int LEN = 8;
        int KEY = 16;
        int BYTES = 24;
    }

    interface FiRmaIoc {
        int ADDR = 0;
        int COUNT = 8;
        int KEY = 16;
        int BYTES = 24;
    }

    interface Fid {
        int OPS = 16;
    }

    interface FidFabric {
        int OPS = 24;
    }

    interface FidDomain {
        int OPS = 24;
        int MR = 32;
    }

    interface FidAv {
        int OPS = 24;
    }

    interface FidCq {
        int OPS = 24;
    }

    interface FidMr {
        int MEM_DESC = 24;
        int KEY = 32;
    }

    interface FidEp {
        int OPS = 24;
        int CM = 32;
        int MSG = 40;
        int RMA = 48;
        int ATOMIC = 64;
    }

    interface FiOps {
        int CLOSE = 8;
        int BIND = 16;
        int CONTROL = 24;
    }

    interface FiOpsFabric {
        int DOMAIN = 8;
        int TRYWAIT = 40;
    }

    interface FiOpsDomain {
        int AV_OPEN = 8;
        int CQ_OPEN = 16;
        int ENDPOINT = 24;
        int SCALABLE_EP = 32;
        int QUERY_ATOMIC = 72;
    }

    interface FiOpsEp {
        int TX_CTX = 32;
        int RX_CTX = 40;
    }

    interface FiOpsMr {
        int REG = 8;
    }

    interface FiOpsAv {
        int INSERT = 8;
    }

    interface FiOpsCq {
        int READ = 8;
        int READERR = 24;
        int STRERROR = 56;
    }

    interface FiOpsCm {
        int GETNAME = 16;
    }

    interface FiOpsMsg {
        int RECV = 8;
        int SENDMSG = 48;
        int INJECT = 56;
    }

    interface FiOpsRma {
        int READMSG = 24;
        int WRITEMSG = 48;
    }

    interface FiOpsAtomic {
        int WRITEMSG = 24;
        int READWRITEMSG = 56;
        int COMPWRITEMSG = 80;
    }
}
