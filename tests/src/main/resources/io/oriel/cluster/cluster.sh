# The first process of a cluster's namespaces: makes $1 hosts, prints "ready", and lives until its input ends.
# The kernel then kills all that runs in the cluster, and drops its mounts and interfaces.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
hosts=$1
state=/var/spool

# Gives the current namespaces a name and an address. UCX lists interfaces in /sys, which shows those of its mounter.
configure() {
  hostname "$1"
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /dev/shm
  ip link set lo up
  ip address add "$2/24" dev eth0
  ip link set eth0 up
}

mount -t tmpfs -o mode=755 tmpfs $state
mkdir $state/tmp
printf '127.0.0.1 localhost\n192.0.2.254 head\n' >$state/hosts
mount --bind $state/hosts /etc/hosts

cat >$state/on <<'END'
#!/bin/sh
read -r pid <"/var/spool/$1.pid" || exit
shift
exec nsenter --target "$pid" --net --uts --ipc --mount env --chdir="$PWD" "$@"
END
cat >$state/ssh <<'END'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
shift
exec /var/spool/on "$host" sh -c "$*"
END
chmod +x $state/on $state/ssh

ip link add eth0 type bridge
configure head 192.0.2.254
for ((i = 0; i < hosts; i++)); do
  address=192.0.2.$((i + 1))
  echo "$address host$i" >>$state/hosts
  read -r pid < <(unshare --net --uts --ipc --mount sh -c 'echo $$; exec sleep infinity')
  echo "$pid" >$state/host$i.pid
  ip link add port$i type veth peer name eth0 netns "$pid"
  ip link set port$i master eth0 up
  $state/on host$i bash -ec "$(declare -f configure); configure host$i $address"
done

# An interface comes up a moment after it is told to, and until then libraries pass it over.
for ((i = 0; i < hosts; i++)); do
  $state/on host$i timeout 20 sh -c 'until grep -qx up /sys/class/net/eth0/operstate; do sleep 0.02; done'
done

echo ready
read -r || true
