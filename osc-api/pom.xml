<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>oriel-osc-api</artifactId>
  <description>Windows, epochs and requests; the protocols; the SPI for transports and hosts</description>

  <dependencies>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-ops</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
    </resources>
  </build>
</project>
