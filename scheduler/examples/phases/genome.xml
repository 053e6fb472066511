<?xml version="1.0" encoding="UTF-8"?>
<qcgJob appId="genome">
  <task taskId="align">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>24</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT15M</periodDuration></time><behaviour name="cpu"><value>15</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT60M</periodDuration></time><behaviour name="cpu"><value>100</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT120M</executionDuration></executionTime>
  </task>
  <task taskId="call">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>16</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT40M</periodDuration></time><behaviour name="cpu"><value>85</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT15M</periodDuration></time><behaviour name="cpu"><value>25</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT90M</executionDuration></executionTime>
  </task>
</qcgJob>
