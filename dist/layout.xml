<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>dist</id>
  <fileSets>
    <fileSet>
      <directory>..</directory>
      <includes>
        <include>bin/oriel</include>
      </includes>
      <outputDirectory>.</outputDirectory>
      <fileMode>0755</fileMode>
    </fileSet>
    <fileSet>
      <directory>..</directory>
      <includes>
        <include>bin/jdk.sh</include>
        <include>LICENSE</include>
        <include>README.md</include>
        <include>docs/**</include>
        <include>examples/**</include>
        <include>metrics/grafana-dashboard.json</include>
        <include>metrics/prometheus.yml</include>
      </includes>
      <outputDirectory>.</outputDirectory>
    </fileSet>
  </fileSets>
  <dependencySets>
    <!-- What every rank gets. -->
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>io.oriel:*</include>
        <include>org.openucx:*</include>
      </includes>
      <excludes>
        <exclude>io.oriel:oriel-bench</exclude>
      </excludes>
    </dependencySet>
    <!-- Kept apart, so that a program can bring its own. -->
    <dependencySet>
      <outputDirectory>lib/micrometer</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <excludes>
        <exclude>io.oriel:*</exclude>
        <exclude>org.openucx:*</exclude>
        <exclude>info.picocli:*</exclude>
      </excludes>
    </dependencySet>
    <!-- For the command alone. -->
    <dependencySet>
      <outputDirectory>lib/cli</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>info.picocli:*</include>
      </includes>
    </dependencySet>
    <!-- For oriel bench alone. -->
    <dependencySet>
      <outputDirectory>lib/bench</outputDirectory>
      <useProjectArtifact>false</useProjectArtifact>
      <includes>
        <include>io.oriel:oriel-bench</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
