<?xml version="1.0" encoding="UTF-8"?>
<qcgJob appId="wing">
  <task taskId="coarse">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>16</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT10M</periodDuration></time><behaviour name="cpu"><value>30</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT45M</periodDuration></time><behaviour name="cpu"><value>100</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT90M</executionDuration></executionTime>
  </task>
  <task taskId="fine">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>32</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT15M</periodDuration></time><behaviour name="cpu"><value>30</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT70M</periodDuration></time><behaviour name="cpu"><value>100</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT10M</periodDuration></time><behaviour name="cpu"><value>15</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT150M</executionDuration></executionTime>
  </task>
</qcgJob>
