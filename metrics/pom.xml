<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>oriel-metrics</artifactId>
  <description>A Micrometer binder, the Prometheus endpoint, and a job's report</description>

  <properties>
    <micrometer.version>1.18.0</micrometer.version>
    <!-- The version that Micrometer's registry depends on. -->
    <prometheus.version>1.10.0</prometheus.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-runtime</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>${micrometer.version}</version>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-registry-prometheus</artifactId>
      <version>${micrometer.version}</version>
      <!-- The endpoint speaks the text format only, and this one brings 2 MB of Protocol Buffers. -->
      <exclusions>
        <exclusion>
          <groupId>io.prometheus</groupId>
          <artifactId>prometheus-metrics-exposition-formats</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.prometheus</groupId>
      <artifactId>prometheus-metrics-exposition-textformats</artifactId>
      <version>${prometheus.version}</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>
</project>
