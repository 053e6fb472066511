<?xml version="1.0" encoding="UTF-8"?>
<qcgJob appId="protein">
  <task taskId="fold">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>32</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT10M</periodDuration></time><behaviour name="cpu"><value>25</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT55M</periodDuration></time><behaviour name="cpu"><value>100</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT90M</executionDuration></executionTime>
  </task>
  <task taskId="dock">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>24</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT50M</periodDuration></time><behaviour name="cpu"><value>90</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT15M</periodDuration></time><behaviour name="cpu"><value>20</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT90M</executionDuration></executionTime>
  </task>
  <task taskId="score">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>16</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT30M</periodDuration></time><behaviour name="cpu"><value>70</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT60M</executionDuration></executionTime>
  </task>
</qcgJob>
