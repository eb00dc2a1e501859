<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>oriel-osc-rdma</artifactId>
  <description>The backend for the network: libfabric and UCX</description>

  <dependencies>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-osc-api</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
