# Starts a one-node Slurm on the head of a cluster, in its private /var/spool. The daemons end with the cluster.
set -euo pipefail
PATH=$PATH:/usr/sbin
state=/var/spool/slurm
mkdir -m 755 $state $state/controller $state/node

(umask 077 && head -c 1024 /dev/urandom >$state/munge.key)
munged --key-file=$state/munge.key --socket=$state/munge --pid-file=$state/munged.pid \
  --log-file=$state/munged.log --seed-file=$state/munged.seed

export SLURM_CONF=$state/slurm.conf
cat >$SLURM_CONF <<END
ClusterName=oriel
SlurmctldHost=head
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$state/munge
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
TmpFS=/var/spool/tmp
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=head CPUs=64
PartitionName=all Nodes=head Default=YES State=UP
END
# No control group is used, but slurmd would look for their version, and set up version 2 through systemd.
echo CgroupPlugin=cgroup/v1 >$state/cgroup.conf
slurmctld
slurmd

until [[ $(sinfo --noheader --format=%T) == idle ]]; do
  ((SECONDS < 40)) || { tail $state/*.log >&2; exit 1; }
  sleep 0.1
done
