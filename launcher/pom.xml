<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>oriel-launcher</artifactId>
  <description>The oriel command, and the launcher that starts a job on one machine</description>

  <dependencies>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-mpi</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-check</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Only the oriel command uses it, so the JUnit extension does not inherit it. -->
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>${picocli.version}</version>
      <optional>true</optional>
    </dependency>
  </dependencies>
</project>
