<?xml version="1.0" encoding="UTF-8"?>

<!-- generated on 2026-12-31T15:42:38.423469+00:00 by Eclipse SUMO sumo 1.29.0
<sumoConfiguration xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/sumoConfiguration.xsd">

    <input>
        <net-file value="town.net.xml"/>
        <route-files value="trips.xml"/>
    </input>

    <output>
        <precision value="0"/>
        <fcd-output value="town.xml"/>
        <fcd-output.attributes value="x,y"/>
    </output>

    <report>
        <no-step-log value="true"/>
    </report>

    <fcd_device>
        <device.fcd.period value="10"/>
    </fcd_device>

</sumoConfiguration>
-->

<fcd-export xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/fcd_file.xsd">
    <timestep time="0.0">
        <vehicle id="0" x="238" y="2"/>
    </timestep>
    <timestep time="10.0">
        <vehicle id="0" x="96" y="2"/>
    </timestep>
    <timestep time="20.0">
        <vehicle id="0" x="2" y="13"/>
        <vehicle id="1" x="488" y="1002"/>
    </timestep>
    <timestep time="30.0">
        <vehicle id="0" x="2" y="146"/>
        <vehicle id="1" x="366" y="1002"/>
    </timestep>
    <timestep time="40.0">
        <vehicle id="0" x="2" y="287"/>
        <vehicle id="1" x="258" y="1002"/>
        <vehicle id="2" x="512" y="748"/>
    </timestep>
    <timestep time="50.0">
        <vehicle id="0" x="2" y="429"/>
        <vehicle id="1" x="325" y="998"/>
        <vehicle id="2" x="647" y="748"/>
    </timestep>
    <timestep time="60.0">
        <vehicle id="0" x="2" y="569"/>
        <vehicle id="1" x="449" y="998"/>
        <vehicle id="2" x="742" y="752"/>
        <vehicle id="3" x="-2" y="1242"/>
    </timestep>
    <timestep time="70.0">
        <vehicle id="0" x="2" y="709"/>
        <vehicle id="1" x="559" y="998"/>
        <vehicle id="2" x="628" y="752"/>
        <vehicle id="3" x="-2" y="1096"/>
    </timestep>
    <timestep time="80.0">
        <vehicle id="0" x="2" y="849"/>
        <vehicle id="1" x="684" y="998"/>
        <vehicle id="2" x="508" y="752"/>
        <vehicle id="3" x="-2" y="953"/>
        <vehicle id="4" x="12" y="248"/>
    </timestep>
    <timestep time="90.0">
        <vehicle id="0" x="2" y="988"/>
        <vehicle id="1" x="795" y="998"/>
        <vehicle id="2" x="502" y="852"/>
        <vehicle id="3" x="-2" y="807"/>
        <vehicle id="4" x="149" y="248"/>
    </timestep>
    <timestep time="100.0">
        <vehicle id="0" x="102" y="998"/>
        <vehicle id="1" x="918" y="998"/>
        <vehicle id="2" x="502" y="984"/>
        <vehicle id="3" x="-2" y="661"/>
        <vehicle id="4" x="251" y="256"/>
        <vehicle id="5" x="498" y="1238"/>
    </timestep>
    <timestep time="110.0">
        <vehicle id="0" x="237" y="998"/>
        <vehicle id="1" x="998" y="985"/>
        <vehicle id="2" x="502" y="1117"/>
        <vehicle id="3" x="-2" y="519"/>
        <vehicle id="4" x="252" y="382"/>
        <vehicle id="5" x="498" y="1129"/>
    </timestep>
    <timestep time="120.0">
        <vehicle id="0" x="352" y="998"/>
        <vehicle id="1" x="998" y="864"/>
        <vehicle id="2" x="502" y="1240"/>
        <vehicle id="3" x="-2" y="375"/>
        <vehicle id="4" x="252" y="520"/>
        <vehicle id="5" x="498" y="1022"/>
        <vehicle id="6" x="752" y="12"/>
    </timestep>
    <timestep time="130.0">
        <vehicle id="0" x="487" y="998"/>
        <vehicle id="1" x="998" y="739"/>
        <vehicle id="2" x="605" y="1248"/>
        <vehicle id="3" x="-2" y="231"/>
        <vehicle id="4" x="252" y="657"/>
        <vehicle id="5" x="498" y="914"/>
        <vehicle id="6" x="752" y="151"/>
    </timestep>
    <timestep time="140.0">
        <vehicle id="0" x="600" y="998"/>
        <vehicle id="1" x="998" y="615"/>
        <vehicle id="2" x="735" y="1248"/>
        <vehicle id="3" x="-2" y="87"/>
        <vehicle id="4" x="252" y="793"/>
        <vehicle id="5" x="498" y="804"/>
        <vehicle id="6" x="752" y="291"/>
        <vehicle id="7" x="738" y="502"/>
    </timestep>
    <timestep time="150.0">
        <vehicle id="0" x="737" y="998"/>
        <vehicle id="1" x="998" y="492"/>
        <vehicle id="2" x="748" y="1158"/>
        <vehicle id="3" x="21" y="-2"/>
        <vehicle id="4" x="252" y="931"/>
        <vehicle id="5" x="498" y="695"/>
        <vehicle id="6" x="752" y="430"/>
        <vehicle id="7" x="622" y="502"/>
    </timestep>
    <timestep time="160.0">
        <vehicle id="0" x="854" y="998"/>
        <vehicle id="1" x="998" y="369"/>
        <vehicle id="2" x="748" y="1025"/>
        <vehicle id="3" x="158" y="-2"/>
        <vehicle id="4" x="290" y="998"/>
        <vehicle id="5" x="498" y="587"/>
        <vehicle id="6" x="752" y="567"/>
        <vehicle id="7" x="511" y="502"/>
        <vehicle id="8" x="2" y="262"/>
    </timestep>
    <timestep time="170.0">
        <vehicle id="0" x="989" y="998"/>
        <vehicle id="1" x="998" y="244"/>
        <vehicle id="2" x="748" y="888"/>
        <vehicle id="3" x="300" y="-2"/>
        <vehicle id="4" x="426" y="998"/>
        <vehicle id="5" x="498" y="480"/>
        <vehicle id="6" x="752" y="704"/>
        <vehicle id="7" x="502" y="583"/>
        <vehicle id="8" x="2" y="385"/>
    </timestep>
    <timestep time="180.0">
        <vehicle id="0" x="1002" y="1109"/>
        <vehicle id="1" x="998" y="121"/>
        <vehicle id="2" x="748" y="758"/>
        <vehicle id="3" x="444" y="-2"/>
        <vehicle id="4" x="498" y="967"/>
        <vehicle id="5" x="498" y="370"/>
        <vehicle id="6" x="819" y="748"/>
        <vehicle id="7" x="502" y="699"/>
        <vehicle id="8" x="2" y="508"/>
        <vehicle id="9" x="998" y="488"/>
    </timestep>
    <timestep time="190.0">
        <vehicle id="0" x="1002" y="1239"/>
        <vehicle id="1" x="998" y="9"/>
        <vehicle id="2" x="644" y="752"/>
        <vehicle id="3" x="502" y="60"/>
        <vehicle id="4" x="498" y="830"/>
        <vehicle id="5" x="498" y="263"/>
        <vehicle id="6" x="958" y="748"/>
        <vehicle id="7" x="502" y="814"/>
        <vehicle id="8" x="2" y="632"/>
        <vehicle id="9" x="998" y="376"/>
    </timestep>
    <timestep time="200.0">
        <vehicle id="0" x="899" y="1252"/>
        <vehicle id="1" x="907" y="2"/>
        <vehicle id="10" x="-2" y="238"/>
        <vehicle id="2" x="514" y="752"/>
        <vehicle id="3" x="502" y="204"/>
        <vehicle id="4" x="520" y="748"/>
        <vehicle id="5" x="432" y="252"/>
        <vehicle id="6" x="1076" y="748"/>
        <vehicle id="7" x="502" y="930"/>
        <vehicle id="8" x="2" y="744"/>
        <vehicle id="9" x="998" y="266"/>
    </timestep>
    <timestep time="210.0">
        <vehicle id="0" x="762" y="1252"/>
        <vehicle id="1" x="785" y="2"/>
        <vehicle id="10" x="-2" y="91"/>
        <vehicle id="2" x="406" y="752"/>
        <vehicle id="3" x="575" y="248"/>
        <vehicle id="4" x="656" y="748"/>
        <vehicle id="5" x="324" y="252"/>
        <vehicle id="6" x="1213" y="748"/>
        <vehicle id="7" x="479" y="1002"/>
        <vehicle id="8" x="101" y="748"/>
        <vehicle id="9" x="928" y="252"/>
    </timestep>
    <timestep time="220.0">
        <vehicle id="0" x="748" y="1147"/>
        <vehicle id="1" x="661" y="2"/>
        <vehicle id="10" x="23" y="-2"/>
        <vehicle id="2" x="272" y="752"/>
        <vehicle id="3" x="719" y="248"/>
        <vehicle id="4" x="771" y="748"/>
        <vehicle id="5" x="219" y="252"/>
        <vehicle id="6" x="1252" y="814"/>
        <vehicle id="7" x="366" y="1002"/>
        <vehicle id="8" x="224" y="748"/>
        <vehicle id="9" x="814" y="252"/>
    </timestep>
    <timestep time="230.0">
        <vehicle id="0" x="748" y="1005"/>
        <vehicle id="1" x="540" y="2"/>
        <vehicle id="10" x="164" y="-2"/>
        <vehicle id="11" x="131" y="252"/>
        <vehicle id="2" x="170" y="752"/>
        <vehicle id="3" x="847" y="248"/>
        <vehicle id="4" x="907" y="748"/>
        <vehicle id="5" x="111" y="252"/>
        <vehicle id="6" x="1252" y="955"/>
        <vehicle id="7" x="258" y="1002"/>
        <vehicle id="8" x="224" y="752"/>
        <vehicle id="9" x="706" y="252"/>
    </timestep>
    <timestep time="240.0">
        <vehicle id="0" x="748" y="863"/>
        <vehicle id="1" x="419" y="2"/>
        <vehicle id="10" x="252" y="20"/>
        <vehicle id="11" x="25" y="252"/>
        <vehicle id="12" x="12" y="498"/>
        <vehicle id="2" x="35" y="752"/>
        <vehicle id="3" x="985" y="248"/>
        <vehicle id="4" x="1002" y="763"/>
        <vehicle id="5" x="9" y="252"/>
        <vehicle id="6" x="1189" y="1002"/>
        <vehicle id="7" x="248" y="909"/>
        <vehicle id="8" x="102" y="752"/>
        <vehicle id="9" x="593" y="252"/>
    </timestep>
    <timestep time="250.0">
        <vehicle id="0" x="748" y="723"/>
        <vehicle id="1" x="295" y="2"/>
        <vehicle id="10" x="252" y="162"/>
        <vehicle id="11" x="-2" y="191"/>
        <vehicle id="12" x="152" y="498"/>
        <vehicle id="2" x="-2" y="688"/>
        <vehicle id="3" x="998" y="156"/>
        <vehicle id="4" x="1002" y="893"/>
        <vehicle id="5" x="2" y="330"/>
        <vehicle id="6" x="1051" y="1002"/>
        <vehicle id="7" x="248" y="791"/>
        <vehicle id="8" x="-1" y="746"/>
        <vehicle id="9" x="492" y="252"/>
    </timestep>
    <timestep time="260.0">
        <vehicle id="0" x="748" y="580"/>
        <vehicle id="1" x="252" y="59"/>
        <vehicle id="10" x="252" y="310"/>
        <vehicle id="11" x="-2" y="56"/>
        <vehicle id="12" x="252" y="514"/>
        <vehicle id="13" x="998" y="988"/>
        <vehicle id="2" x="-2" y="553"/>
        <vehicle id="3" x="998" y="16"/>
        <vehicle id="4" x="992" y="1002"/>
        <vehicle id="5" x="2" y="438"/>
        <vehicle id="6" x="1006" y="1001"/>
        <vehicle id="7" x="248" y="674"/>
        <vehicle id="8" x="-2" y="634"/>
        <vehicle id="9" x="380" y="252"/>
    </timestep>
    <timestep time="270.0">
        <vehicle id="0" x="778" y="498"/>
        <vehicle id="1" x="252" y="184"/>
        <vehicle id="10" x="252" y="455"/>
        <vehicle id="11" x="40" y="-2"/>
        <vehicle id="12" x="252" y="646"/>
        <vehicle id="13" x="998" y="836"/>
        <vehicle id="2" x="57" y="498"/>
        <vehicle id="3" x="1002" y="63"/>
        <vehicle id="4" x="863" y="1002"/>
        <vehicle id="5" x="1" y="494"/>
        <vehicle id="6" x="998" y="902"/>
        <vehicle id="7" x="248" y="559"/>
        <vehicle id="8" x="-2" y="512"/>
        <vehicle id="9" x="268" y="252"/>
    </timestep>
    <timestep time="280.0">
        <vehicle id="0" x="918" y="498"/>
        <vehicle id="1" x="252" y="299"/>
        <vehicle id="10" x="315" y="498"/>
        <vehicle id="11" x="175" y="-2"/>
        <vehicle id="12" x="252" y="783"/>
        <vehicle id="13" x="1034" y="748"/>
        <vehicle id="14" x="2" y="1012"/>
        <vehicle id="2" x="191" y="498"/>
        <vehicle id="3" x="1002" y="208"/>
        <vehicle id="4" x="741" y="1002"/>
        <vehicle id="5" x="-2" y="441"/>
        <vehicle id="6" x="998" y="764"/>
        <vehicle id="7" x="212" y="502"/>
        <vehicle id="8" x="-2" y="387"/>
        <vehicle id="9" x="252" y="321"/>
    </timestep>
    <timestep time="290.0">
        <vehicle id="0" x="1002" y="524"/>
        <vehicle id="1" x="252" y="412"/>
        <vehicle id="10" x="462" y="498"/>
        <vehicle id="11" x="309" y="-2"/>
        <vehicle id="12" x="252" y="922"/>
        <vehicle id="13" x="1181" y="748"/>
        <vehicle id="14" x="2" y="1142"/>
        <vehicle id="2" x="313" y="498"/>
        <vehicle id="3" x="939" y="252"/>
        <vehicle id="4" x="607" y="1002"/>
        <vehicle id="5" x="-2" y="332"/>
        <vehicle id="6" x="998" y="622"/>
        <vehicle id="7" x="97" y="502"/>
        <vehicle id="8" x="-2" y="265"/>
        <vehicle id="9" x="252" y="433"/>
    </timestep>
    <timestep time="300.0">
        <vehicle id="0" x="1002" y="663"/>
        <vehicle id="1" x="252" y="525"/>
        <vehicle id="10" x="498" y="431"/>
        <vehicle id="11" x="445" y="-2"/>
        <vehicle id="12" x="252" y="1061"/>
        <vehicle id="13" x="1252" y="788"/>
        <vehicle id="14" x="4" y="1248"/>
        <vehicle id="15" x="748" y="1238"/>
        <vehicle id="2" x="446" y="498"/>
        <vehicle id="3" x="795" y="252"/>
        <vehicle id="4" x="499" y="994"/>
        <vehicle id="5" x="-2" y="221"/>
        <vehicle id="6" x="995" y="502"/>
        <vehicle id="7" x="2" y="505"/>
        <vehicle id="8" x="89" y="248"/>
        <vehicle id="9" x="252" y="546"/>
    </timestep>
    <timestep time="310.0">
        <vehicle id="0" x="980" y="752"/>
        <vehicle id="1" x="252" y="637"/>
        <vehicle id="10" x="498" y="287"/>
        <vehicle id="11" x="582" y="-2"/>
        <vehicle id="12" x="252" y="1201"/>
        <vehicle id="13" x="1252" y="935"/>
        <vehicle id="14" x="118" y="1248"/>
        <vehicle id="15" x="748" y="1116"/>
        <vehicle id="2" x="502" y="549"/>
        <vehicle id="3" x="752" y="309"/>
        <vehicle id="4" x="498" y="868"/>
        <vehicle id="5" x="-2" y="111"/>
        <vehicle id="6" x="878" y="502"/>
        <vehicle id="7" x="2" y="605"/>
        <vehicle id="8" x="215" y="248"/>
        <vehicle id="9" x="252" y="658"/>
    </timestep>
    <timestep time="320.0">
        <vehicle id="0" x="842" y="752"/>
        <vehicle id="1" x="251" y="744"/>
        <vehicle id="10" x="502" y="309"/>
        <vehicle id="11" x="719" y="-2"/>
        <vehicle id="12" x="200" y="1252"/>
        <vehicle id="13" x="1205" y="1002"/>
        <vehicle id="14" x="249" y="1248"/>
        <vehicle id="15" x="749" y="1004"/>
        <vehicle id="16" x="1002" y="512"/>
        <vehicle id="2" x="502" y="682"/>
        <vehicle id="3" x="752" y="453"/>
        <vehicle id="4" x="497" y="753"/>
        <vehicle id="5" x="-2" y="3"/>
        <vehicle id="6" x="754" y="502"/>
        <vehicle id="7" x="2" y="721"/>
        <vehicle id="8" x="252" y="307"/>
        <vehicle id="9" x="252" y="769"/>
    </timestep>
    <timestep time="330.0">
        <vehicle id="0" x="736" y="752"/>
        <vehicle id="1" x="148" y="752"/>
        <vehicle id="10" x="502" y="453"/>
        <vehicle id="11" x="854" y="-2"/>
        <vehicle id="12" x="60" y="1252"/>
        <vehicle id="13" x="1057" y="1002"/>
        <vehicle id="14" x="380" y="1248"/>
        <vehicle id="15" x="851" y="998"/>
        <vehicle id="16" x="1002" y="629"/>
        <vehicle id="2" x="502" y="816"/>
        <vehicle id="3" x="752" y="587"/>
        <vehicle id="4" x="376" y="752"/>
        <vehicle id="5" x="86" y="-2"/>
        <vehicle id="6" x="752" y="611"/>
        <vehicle id="7" x="72" y="748"/>
        <vehicle id="8" x="252" y="431"/>
        <vehicle id="9" x="252" y="882"/>
    </timestep>
    <timestep time="340.0">
        <vehicle id="0" x="598" y="752"/>
        <vehicle id="1" x="24" y="752"/>
        <vehicle id="10" x="502" y="598"/>
        <vehicle id="11" x="989" y="-2"/>
        <vehicle id="12" x="-2" y="1214"/>
        <vehicle id="13" x="932" y="1002"/>
        <vehicle id="14" x="510" y="1248"/>
        <vehicle id="15" x="975" y="998"/>
        <vehicle id="16" x="1002" y="741"/>
        <vehicle id="17" x="-2" y="738"/>
        <vehicle id="2" x="502" y="950"/>
        <vehicle id="3" x="752" y="725"/>
        <vehicle id="4" x="258" y="752"/>
        <vehicle id="5" x="195" y="-2"/>
        <vehicle id="6" x="752" y="749"/>
        <vehicle id="7" x="190" y="748"/>
        <vehicle id="8" x="280" y="498"/>
        <vehicle id="9" x="252" y="991"/>
    </timestep>
    <timestep time="350.0">
        <vehicle id="0" x="477" y="752"/>
        <vehicle id="1" x="45" y="748"/>
        <vehicle id="10" x="502" y="738"/>
        <vehicle id="11" x="1125" y="-2"/>
        <vehicle id="12" x="-2" y="1077"/>
        <vehicle id="13" x="783" y="1002"/>
        <vehicle id="14" x="640" y="1248"/>
        <vehicle id="15" x="1083" y="998"/>
        <vehicle id="16" x="915" y="752"/>
        <vehicle id="17" x="-2" y="612"/>
        <vehicle id="2" x="502" y="1084"/>
        <vehicle id="3" x="836" y="748"/>
        <vehicle id="4" x="248" y="644"/>
        <vehicle id="5" x="304" y="-2"/>
        <vehicle id="6" x="752" y="887"/>
        <vehicle id="7" x="288" y="748"/>
        <vehicle id="8" x="403" y="498"/>
        <vehicle id="9" x="167" y="1002"/>
    </timestep>
    <timestep time="360.0">
        <vehicle id="0" x="336" y="752"/>
        <vehicle id="1" x="170" y="748"/>
        <vehicle id="10" x="498" y="669"/>
        <vehicle id="11" x="1249" y="-1"/>
        <vehicle id="12" x="32" y="998"/>
        <vehicle id="13" x="748" y="933"/>
        <vehicle id="14" x="744" y="1250"/>
        <vehicle id="15" x="1206" y="998"/>
        <vehicle id="16" x="801" y="752"/>
        <vehicle id="17" x="-1" y="503"/>
        <vehicle id="18" x="1252" y="512"/>
        <vehicle id="2" x="502" y="1218"/>
        <vehicle id="3" x="978" y="748"/>
        <vehicle id="4" x="248" y="508"/>
        <vehicle id="5" x="414" y="-2"/>
        <vehicle id="6" x="747" y="1001"/>
        <vehicle id="7" x="404" y="748"/>
        <vehicle id="8" x="507" y="498"/>
        <vehicle id="9" x="54" y="1002"/>
    </timestep>
    <timestep time="370.0">
        <vehicle id="0" x="256" y="750"/>
        <vehicle id="1" x="284" y="748"/>
        <vehicle id="10" x="498" y="521"/>
        <vehicle id="11" x="1252" y="105"/>
        <vehicle id="12" x="169" y="998"/>
        <vehicle id="13" x="748" y="784"/>
        <vehicle id="14" x="656" y="1252"/>
        <vehicle id="15" x="1248" y="952"/>
        <vehicle id="16" x="748" y="712"/>
        <vehicle id="17" x="101" y="498"/>
        <vehicle id="18" x="1252" y="637"/>
        <vehicle id="2" x="444" y="1252"/>
        <vehicle id="3" x="1090" y="748"/>
        <vehicle id="4" x="248" y="371"/>
        <vehicle id="5" x="522" y="-2"/>
        <vehicle id="6" x="623" y="1002"/>
        <vehicle id="7" x="510" y="748"/>
        <vehicle id="8" x="632" y="498"/>
        <vehicle id="9" x="20" y="998"/>
    </timestep>
    <timestep time="380.0">
        <vehicle id="0" x="364" y="748"/>
        <vehicle id="1" x="408" y="748"/>
        <vehicle id="10" x="403" y="502"/>
        <vehicle id="11" x="1252" y="240"/>
        <vehicle id="12" x="284" y="998"/>
        <vehicle id="13" x="748" y="636"/>
        <vehicle id="14" x="524" y="1252"/>
        <vehicle id="15" x="1248" y="826"/>
        <vehicle id="16" x="748" y="595"/>
        <vehicle id="17" x="227" y="498"/>
        <vehicle id="18" x="1252" y="761"/>
        <vehicle id="19" x="12" y="998"/>
        <vehicle id="2" x="310" y="1252"/>
        <vehicle id="3" x="1231" y="748"/>
        <vehicle id="4" x="248" y="235"/>
        <vehicle id="5" x="631" y="-2"/>
        <vehicle id="6" x="503" y="1003"/>
        <vehicle id="7" x="630" y="748"/>
        <vehicle id="8" x="748" y="498"/>
        <vehicle id="9" x="125" y="998"/>
    </timestep>
    <timestep time="390.0">
        <vehicle id="0" x="490" y="748"/>
        <vehicle id="1" x="523" y="748"/>
        <vehicle id="10" x="263" y="502"/>
        <vehicle id="11" x="1252" y="379"/>
        <vehicle id="12" x="424" y="998"/>
        <vehicle id="13" x="748" y="513"/>
        <vehicle id="14" x="391" y="1252"/>
        <vehicle id="15" x="1248" y="701"/>
        <vehicle id="16" x="752" y="500"/>
        <vehicle id="17" x="252" y="568"/>
        <vehicle id="18" x="1252" y="883"/>
        <vehicle id="19" x="164" y="998"/>
        <vehicle id="2" x="248" y="1206"/>
        <vehicle id="3" x="1187" y="752"/>
        <vehicle id="4" x="248" y="97"/>
        <vehicle id="5" x="740" y="-2"/>
        <vehicle id="6" x="502" y="1122"/>
        <vehicle id="7" x="739" y="748"/>
        <vehicle id="8" x="871" y="498"/>
        <vehicle id="9" x="236" y="998"/>
    </timestep>
    <timestep time="400.0">
        <vehicle id="0" x="502" y="855"/>
        <vehicle id="1" x="647" y="748"/>
        <vehicle id="10" x="248" y="399"/>
        <vehicle id="11" x="1252" y="515"/>
        <vehicle id="12" x="531" y="998"/>
        <vehicle id="13" x="748" y="398"/>
        <vehicle id="14" x="261" y="1252"/>
        <vehicle id="15" x="1248" y="579"/>
        <vehicle id="16" x="850" y="498"/>
        <vehicle id="17" x="252" y="690"/>
        <vehicle id="18" x="1251" y="996"/>
        <vehicle id="19" x="248" y="974"/>
        <vehicle id="2" x="248" y="1074"/>
        <vehicle id="20" x="12" y="248"/>
        <vehicle id="3" x="1042" y="752"/>
        <vehicle id="4" x="264" y="-2"/>
        <vehicle id="5" x="849" y="-2"/>
        <vehicle id="6" x="501" y="1247"/>
        <vehicle id="7" x="849" y="748"/>
        <vehicle id="8" x="988" y="498"/>
        <vehicle id="9" x="333" y="998"/>
    </timestep>
    <timestep time="410.0">
        <vehicle id="0" x="502" y="996"/>
        <vehicle id="1" x="759" y="748"/>
        <vehicle id="10" x="248" y="260"/>
        <vehicle id="11" x="1252" y="652"/>
        <vehicle id="12" x="669" y="998"/>
        <vehicle id="13" x="748" y="258"/>
        <vehicle id="14" x="130" y="1252"/>
        <vehicle id="15" x="1252" y="512"/>
        <vehicle id="16" x="966" y="498"/>
        <vehicle id="17" x="252" y="813"/>
        <vehicle id="18" x="1147" y="1002"/>
        <vehicle id="19" x="248" y="826"/>
        <vehicle id="2" x="280" y="998"/>
        <vehicle id="20" x="146" y="248"/>
        <vehicle id="3" x="919" y="752"/>
        <vehicle id="4" x="393" y="-2"/>
        <vehicle id="5" x="958" y="-2"/>
        <vehicle id="6" x="385" y="1252"/>
        <vehicle id="7" x="966" y="748"/>
        <vehicle id="8" x="1002" y="591"/>
        <vehicle id="9" x="447" y="998"/>
    </timestep>
    <timestep time="420.0">
        <vehicle id="0" x="502" y="1137"/>
        <vehicle id="1" x="883" y="748"/>
        <vehicle id="10" x="354" y="248"/>
        <vehicle id="11" x="1240" y="752"/>
        <vehicle id="12" x="785" y="998"/>
        <vehicle id="13" x="634" y="252"/>
        <vehicle id="14" x="4" y="1252"/>
        <vehicle id="15" x="1252" y="623"/>
        <vehicle id="16" x="1002" y="554"/>
        <vehicle id="17" x="252" y="937"/>
        <vehicle id="18" x="1023" y="1002"/>
        <vehicle id="19" x="248" y="673"/>
        <vehicle id="2" x="415" y="998"/>
        <vehicle id="20" x="243" y="251"/>
        <vehicle id="21" x="1252" y="1012"/>
        <vehicle id="3" x="776" y="752"/>
        <vehicle id="4" x="530" y="-2"/>
        <vehicle id="5" x="1068" y="-2"/>
        <vehicle id="6" x="256" y="1251"/>
        <vehicle id="7" x="1065" y="748"/>
        <vehicle id="8" x="1002" y="713"/>
        <vehicle id="9" x="537" y="998"/>
    </timestep>
    <timestep time="430.0">
        <vehicle id="0" x="506" y="1248"/>
        <vehicle id="1" x="998" y="748"/>
        <vehicle id="10" x="489" y="248"/>
        <vehicle id="11" x="1109" y="752"/>
        <vehicle id="12" x="924" y="998"/>
        <vehicle id="13" x="502" y="252"/>
        <vehicle id="14" x="-2" y="1147"/>
        <vehicle id="15" x="1252" y="742"/>
        <vehicle id="16" x="1002" y="670"/>
        <vehicle id="17" x="252" y="1059"/>
        <vehicle id="18" x="920" y="1002"/>
        <vehicle id="19" x="248" y="521"/>
        <vehicle id="2" x="498" y="978"/>
        <vehicle id="20" x="141" y="252"/>
        <vehicle id="21" x="1252" y="1146"/>
        <vehicle id="3" x="655" y="752"/>
        <vehicle id="4" x="665" y="-2"/>
        <vehicle id="5" x="1177" y="-2"/>
        <vehicle id="6" x="248" y="1141"/>
        <vehicle id="7" x="1180" y="748"/>
        <vehicle id="8" x="1002" y="836"/>
        <vehicle id="9" x="652" y="998"/>
    </timestep>
    <timestep time="440.0">
        <vehicle id="0" x="629" y="1248"/>
        <vehicle id="1" x="1120" y="748"/>
        <vehicle id="10" x="430" y="252"/>
        <vehicle id="11" x="994" y="752"/>
        <vehicle id="12" x="1029" y="998"/>
        <vehicle id="13" x="359" y="252"/>
        <vehicle id="14" x="-2" y="1016"/>
        <vehicle id="15" x="1160" y="752"/>
        <vehicle id="16" x="1002" y="786"/>
        <vehicle id="17" x="252" y="1184"/>
        <vehicle id="18" x="797" y="1002"/>
        <vehicle id="19" x="248" y="366"/>
        <vehicle id="2" x="498" y="850"/>
        <vehicle id="20" x="12" y="252"/>
        <vehicle id="21" x="1244" y="1252"/>
        <vehicle id="22" x="1238" y="752"/>
        <vehicle id="3" x="517" y="752"/>
        <vehicle id="4" x="752" y="21"/>
        <vehicle id="5" x="1252" y="10"/>
        <vehicle id="6" x="248" y="1002"/>
        <vehicle id="7" x="1248" y="731"/>
        <vehicle id="8" x="1002" y="962"/>
        <vehicle id="9" x="747" y="996"/>
    </timestep>
    <timestep time="450.0">
        <vehicle id="0" x="748" y="1242"/>
        <vehicle id="1" x="1238" y="748"/>
        <vehicle id="10" x="286" y="252"/>
        <vehicle id="11" x="859" y="752"/>
        <vehicle id="12" x="1168" y="998"/>
        <vehicle id="13" x="248" y="242"/>
        <vehicle id="14" x="81" y="998"/>
        <vehicle id="15" x="1037" y="752"/>
        <vehicle id="16" x="1002" y="903"/>
        <vehicle id="17" x="279" y="1248"/>
        <vehicle id="18" x="692" y="1002"/>
        <vehicle id="19" x="248" y="211"/>
        <vehicle id="2" x="498" y="717"/>
        <vehicle id="20" x="-2" y="165"/>
        <vehicle id="21" x="1121" y="1252"/>
        <vehicle id="22" x="1109" y="752"/>
        <vehicle id="3" x="498" y="654"/>
        <vehicle id="4" x="752" y="157"/>
        <vehicle id="5" x="1252" y="115"/>
        <vehicle id="6" x="248" y="863"/>
        <vehicle id="7" x="1248" y="617"/>
        <vehicle id="8" x="1002" y="1084"/>
        <vehicle id="9" x="748" y="899"/>
    </timestep>
    <timestep time="460.0">
        <vehicle id="0" x="748" y="1113"/>
        <vehicle id="1" x="1248" y="664"/>
        <vehicle id="10" x="179" y="252"/>
        <vehicle id="11" x="752" y="757"/>
        <vehicle id="12" x="1248" y="973"/>
        <vehicle id="13" x="248" y="97"/>
        <vehicle id="14" x="212" y="998"/>
        <vehicle id="15" x="998" y="691"/>
        <vehicle id="16" x="1007" y="998"/>
        <vehicle id="17" x="402" y="1248"/>
        <vehicle id="18" x="569" y="1002"/>
        <vehicle id="19" x="248" y="59"/>
        <vehicle id="2" x="498" y="584"/>
        <vehicle id="20" x="-2" y="31"/>
        <vehicle id="21" x="1004" y="1251"/>
        <vehicle id="22" x="1002" y="752"/>
        <vehicle id="23" x="252" y="762"/>
        <vehicle id="3" x="498" y="513"/>
        <vehicle id="4" x="752" y="294"/>
        <vehicle id="5" x="1252" y="226"/>
        <vehicle id="6" x="248" y="723"/>
        <vehicle id="7" x="1248" y="501"/>
        <vehicle id="8" x="1002" y="1209"/>
        <vehicle id="9" x="748" y="787"/>
    </timestep>
    <timestep time="470.0">
        <vehicle id="0" x="740" y="1002"/>
        <vehicle id="1" x="1248" y="540"/>
        <vehicle id="10" x="32" y="252"/>
        <vehicle id="11" x="752" y="879"/>
        <vehicle id="12" x="1248" y="837"/>
        <vehicle id="13" x="255" y="-1"/>
        <vehicle id="14" x="252" y="1060"/>
        <vehicle id="15" x="998" y="570"/>
        <vehicle id="16" x="1118" y="998"/>
        <vehicle id="17" x="526" y="1248"/>
        <vehicle id="18" x="498" y="979"/>
        <vehicle id="19" x="252" y="41"/>
        <vehicle id="2" x="498" y="450"/>
        <vehicle id="20" x="66" y="-2"/>
        <vehicle id="21" x="998" y="1137"/>
        <vehicle id="22" x="885" y="752"/>
        <vehicle id="23" x="252" y="879"/>
        <vehicle id="3" x="601" y="498"/>
        <vehicle id="4" x="752" y="430"/>
        <vehicle id="5" x="1252" y="336"/>
        <vehicle id="6" x="248" y="586"/>
        <vehicle id="7" x="1248" y="385"/>
        <vehicle id="8" x="1056" y="1248"/>
        <vehicle id="9" x="803" y="748"/>
    </timestep>
    <timestep time="480.0">
        <vehicle id="0" x="607" y="1002"/>
        <vehicle id="1" x="1248" y="415"/>
        <vehicle id="10" x="2" y="321"/>
        <vehicle id="11" x="752" y="1016"/>
        <vehicle id="12" x="1248" y="701"/>
        <vehicle id="13" x="391" y="-2"/>
        <vehicle id="14" x="252" y="1191"/>
        <vehicle id="15" x="998" y="448"/>
        <vehicle id="16" x="1232" y="998"/>
        <vehicle id="17" x="650" y="1248"/>
        <vehicle id="18" x="498" y="858"/>
        <vehicle id="19" x="252" y="195"/>
        <vehicle id="2" x="498" y="317"/>
        <vehicle id="20" x="200" y="-2"/>
        <vehicle id="21" x="998" y="1004"/>
        <vehicle id="22" x="763" y="752"/>
        <vehicle id="23" x="252" y="991"/>
        <vehicle id="3" x="738" y="498"/>
        <vehicle id="4" x="790" y="498"/>
        <vehicle id="5" x="1252" y="445"/>
        <vehicle id="6" x="248" y="449"/>
        <vehicle id="7" x="1248" y="269"/>
        <vehicle id="8" x="1180" y="1248"/>
        <vehicle id="9" x="914" y="748"/>
    </timestep>
    <timestep time="490.0">
        <vehicle id="0" x="492" y="1002"/>
        <vehicle id="1" x="1248" y="292"/>
        <vehicle id="10" x="2" y="467"/>
        <vehicle id="11" x="752" y="1153"/>
        <vehicle id="12" x="1248" y="560"/>
        <vehicle id="13" x="543" y="-2"/>
        <vehicle id="14" x="287" y="1248"/>
        <vehicle id="15" x="998" y="326"/>
        <vehicle id="16" x="1248" y="926"/>
        <vehicle id="17" x="773" y="1248"/>
        <vehicle id="18" x="496" y="752"/>
        <vehicle id="19" x="252" y="350"/>
        <vehicle id="2" x="461" y="252"/>
        <vehicle id="20" x="333" y="-2"/>
        <vehicle id="21" x="998" y="870"/>
        <vehicle id="22" x="655" y="752"/>
        <vehicle id="23" x="163" y="1002"/>
        <vehicle id="3" x="847" y="498"/>
        <vehicle id="4" x="926" y="498"/>
        <vehicle id="5" x="1252" y="553"/>
        <vehicle id="6" x="248" y="311"/>
        <vehicle id="7" x="1248" y="154"/>
        <vehicle id="8" x="1248" y="1232"/>
        <vehicle id="9" x="998" y="744"/>
    </timestep>
    <timestep time="500.0">
        <vehicle id="0" x="354" y="1002"/>
        <vehicle id="1" x="1252" y="276"/>
        <vehicle id="10" x="2" y="614"/>
        <vehicle id="11" x="762" y="1248"/>
        <vehicle id="12" x="1248" y="421"/>
        <vehicle id="13" x="692" y="-2"/>
        <vehicle id="14" x="414" y="1248"/>
        <vehicle id="15" x="977" y="252"/>
        <vehicle id="16" x="1248" y="811"/>
        <vehicle id="17" x="898" y="1248"/>
        <vehicle id="18" x="387" y="752"/>
        <vehicle id="19" x="252" y="506"/>
        <vehicle id="2" x="327" y="252"/>
        <vehicle id="20" x="469" y="-2"/>
        <vehicle id="21" x="998" y="735"/>
        <vehicle id="22" x="525" y="752"/>
        <vehicle id="23" x="46" y="1002"/>
        <vehicle id="3" x="986" y="498"/>
        <vehicle id="4" x="998" y="473"/>
        <vehicle id="5" x="1252" y="662"/>
        <vehicle id="6" x="294" y="248"/>
        <vehicle id="7" x="1248" y="36"/>
        <vehicle id="8" x="1248" y="1112"/>
        <vehicle id="9" x="998" y="650"/>
    </timestep>
    <timestep time="510.0">
        <vehicle id="0" x="258" y="998"/>
        <vehicle id="1" x="1252" y="395"/>
        <vehicle id="10" x="2" y="759"/>
        <vehicle id="11" x="888" y="1248"/>
        <vehicle id="12" x="1248" y="283"/>
        <vehicle id="13" x="842" y="-2"/>
        <vehicle id="14" x="546" y="1248"/>
        <vehicle id="15" x="856" y="252"/>
        <vehicle id="16" x="1248" y="696"/>
        <vehicle id="17" x="1023" y="1248"/>
        <vehicle id="18" x="267" y="752"/>
        <vehicle id="19" x="252" y="659"/>
        <vehicle id="2" x="220" y="252"/>
        <vehicle id="20" x="601" y="-2"/>
        <vehicle id="21" x="998" y="602"/>
        <vehicle id="22" x="498" y="681"/>
        <vehicle id="23" x="-2" y="958"/>
        <vehicle id="3" x="1002" y="591"/>
        <vehicle id="4" x="998" y="340"/>
        <vehicle id="5" x="1252" y="772"/>
        <vehicle id="6" x="434" y="248"/>
        <vehicle id="7" x="1196" y="2"/>
        <vehicle id="8" x="1248" y="988"/>
        <vehicle id="9" x="998" y="538"/>
    </timestep>
    <timestep time="520.0">
        <vehicle id="0" x="374" y="998"/>
        <vehicle id="1" x="1248" y="500"/>
        <vehicle id="10" x="2" y="904"/>
        <vehicle id="11" x="998" y="1240"/>
        <vehicle id="12" x="1170" y="252"/>
        <vehicle id="13" x="987" y="-2"/>
        <vehicle id="14" x="675" y="1248"/>
        <vehicle id="15" x="752" y="252"/>
        <vehicle id="16" x="1248" y="581"/>
        <vehicle id="17" x="1147" y="1248"/>
        <vehicle id="18" x="252" y="827"/>
        <vehicle id="19" x="248" y="727"/>
        <vehicle id="2" x="85" y="252"/>
        <vehicle id="20" x="738" y="-2"/>
        <vehicle id="21" x="998" y="467"/>
        <vehicle id="22" x="498" y="552"/>
        <vehicle id="23" x="-2" y="839"/>
        <vehicle id="3" x="1002" y="734"/>
        <vehicle id="4" x="998" y="204"/>
        <vehicle id="5" x="1252" y="881"/>
        <vehicle id="6" x="542" y="248"/>
        <vehicle id="7" x="1082" y="2"/>
        <vehicle id="8" x="1248" y="865"/>
        <vehicle id="9" x="998" y="427"/>
    </timestep>
    <timestep time="530.0">
        <vehicle id="0" x="497" y="998"/>
        <vehicle id="1" x="1135" y="502"/>
        <vehicle id="10" x="20" y="998"/>
        <vehicle id="11" x="998" y="1114"/>
        <vehicle id="12" x="1031" y="252"/>
        <vehicle id="13" x="1002" y="103"/>
        <vehicle id="14" x="748" y="1218"/>
        <vehicle id="15" x="635" y="252"/>
        <vehicle id="16" x="1248" y="466"/>
        <vehicle id="17" x="1248" y="1246"/>
        <vehicle id="18" x="252" y="950"/>
        <vehicle id="19" x="248" y="578"/>
        <vehicle id="2" x="-2" y="240"/>
        <vehicle id="20" x="872" y="-2"/>
        <vehicle id="21" x="998" y="336"/>
        <vehicle id="22" x="498" y="424"/>
        <vehicle id="23" x="-2" y="723"/>
        <vehicle id="3" x="1002" y="879"/>
        <vehicle id="4" x="998" y="69"/>
        <vehicle id="5" x="1252" y="990"/>
        <vehicle id="6" x="681" y="248"/>
        <vehicle id="7" x="1002" y="15"/>
        <vehicle id="8" x="1246" y="752"/>
        <vehicle id="9" x="998" y="313"/>
    </timestep>
    <timestep time="540.0">
        <vehicle id="0" x="630" y="998"/>
        <vehicle id="1" x="1014" y="502"/>
        <vehicle id="10" x="154" y="998"/>
        <vehicle id="11" x="998" y="979"/>
        <vehicle id="12" x="998" y="171"/>
        <vehicle id="13" x="1002" y="242"/>
        <vehicle id="14" x="748" y="1089"/>
        <vehicle id="15" x="518" y="252"/>
        <vehicle id="16" x="1248" y="350"/>
        <vehicle id="17" x="1248" y="1140"/>
        <vehicle id="18" x="252" y="1072"/>
        <vehicle id="19" x="284" y="498"/>
        <vehicle id="2" x="-2" y="110"/>
        <vehicle id="20" x="1006" y="-2"/>
        <vehicle id="21" x="992" y="252"/>
        <vehicle id="22" x="498" y="295"/>
        <vehicle id="23" x="-2" y="605"/>
        <vehicle id="3" x="1002" y="1022"/>
        <vehicle id="4" x="1035" y="-2"/>
        <vehicle id="5" x="1252" y="1099"/>
        <vehicle id="6" x="752" y="282"/>
        <vehicle id="7" x="1002" y="128"/>
        <vehicle id="8" x="1143" y="752"/>
        <vehicle id="9" x="976" y="252"/>
    </timestep>
    <timestep time="550.0">
        <vehicle id="0" x="748" y="998"/>
        <vehicle id="1" x="998" y="420"/>
        <vehicle id="10" x="269" y="998"/>
        <vehicle id="11" x="998" y="841"/>
        <vehicle id="12" x="998" y="32"/>
        <vehicle id="13" x="1115" y="248"/>
        <vehicle id="14" x="748" y="960"/>
        <vehicle id="15" x="460" y="252"/>
        <vehicle id="16" x="1243" y="252"/>
        <vehicle id="17" x="1248" y="1016"/>
        <vehicle id="18" x="252" y="1197"/>
        <vehicle id="19" x="436" y="498"/>
        <vehicle id="2" x="4" y="-2"/>
        <vehicle id="20" x="1140" y="-2"/>
        <vehicle id="21" x="884" y="252"/>
        <vehicle id="22" x="433" y="252"/>
        <vehicle id="23" x="-2" y="488"/>
        <vehicle id="3" x="1002" y="1166"/>
        <vehicle id="4" x="1171" y="-2"/>
        <vehicle id="5" x="1252" y="1209"/>
        <vehicle id="6" x="752" y="423"/>
        <vehicle id="7" x="1002" y="246"/>
        <vehicle id="8" x="1020" y="752"/>
        <vehicle id="9" x="865" y="252"/>
    </timestep>
    <timestep time="560.0">
        <vehicle id="0" x="881" y="998"/>
        <vehicle id="1" x="998" y="296"/>
        <vehicle id="10" x="413" y="998"/>
        <vehicle id="11" x="998" y="707"/>
        <vehicle id="12" x="1060" y="-2"/>
        <vehicle id="13" x="1242" y="248"/>
        <vehicle id="14" x="748" y="827"/>
        <vehicle id="15" x="337" y="252"/>
        <vehicle id="16" x="1143" y="252"/>
        <vehicle id="17" x="1165" y="1002"/>
        <vehicle id="18" x="290" y="1248"/>
        <vehicle id="19" x="543" y="498"/>
        <vehicle id="2" x="128" y="-2"/>
        <vehicle id="20" x="1251" y="0"/>
        <vehicle id="21" x="775" y="252"/>
        <vehicle id="22" x="304" y="252"/>
        <vehicle id="23" x="-2" y="371"/>
        <vehicle id="3" x="976" y="1252"/>
        <vehicle id="4" x="1252" y="24"/>
        <vehicle id="5" x="1209" y="1252"/>
        <vehicle id="6" x="752" y="564"/>
        <vehicle id="7" x="1002" y="364"/>
        <vehicle id="8" x="1002" y="825"/>
        <vehicle id="9" x="760" y="252"/>
    </timestep>
    <timestep time="570.0">
        <vehicle id="0" x="997" y="997"/>
        <vehicle id="1" x="951" y="252"/>
        <vehicle id="10" x="536" y="998"/>
        <vehicle id="11" x="998" y="571"/>
        <vehicle id="12" x="1198" y="-2"/>
        <vehicle id="13" x="1248" y="133"/>
        <vehicle id="14" x="748" y="694"/>
        <vehicle id="15" x="248" y="241"/>
        <vehicle id="16" x="1025" y="252"/>
        <vehicle id="17" x="1041" y="1002"/>
        <vehicle id="18" x="413" y="1248"/>
        <vehicle id="19" x="696" y="498"/>
        <vehicle id="2" x="259" y="-2"/>
        <vehicle id="20" x="1252" y="118"/>
        <vehicle id="21" x="752" y="312"/>
        <vehicle id="22" x="252" y="289"/>
        <vehicle id="23" x="-2" y="258"/>
        <vehicle id="3" x="834" y="1252"/>
        <vehicle id="4" x="1252" y="158"/>
        <vehicle id="5" x="1100" y="1252"/>
        <vehicle id="6" x="752" y="701"/>
        <vehicle id="7" x="1002" y="481"/>
        <vehicle id="8" x="1002" y="948"/>
        <vehicle id="9" x="653" y="252"/>
    </timestep>
    <timestep time="580.0">
        <vehicle id="0" x="998" y="878"/>
        <vehicle id="1" x="825" y="252"/>
        <vehicle id="10" x="682" y="998"/>
        <vehicle id="11" x="998" y="434"/>
        <vehicle id="12" x="1252" y="52"/>
        <vehicle id="13" x="1248" y="3"/>
        <vehicle id="14" x="748" y="563"/>
        <vehicle id="15" x="248" y="126"/>
        <vehicle id="16" x="925" y="252"/>
        <vehicle id="17" x="998" y="981"/>
        <vehicle id="18" x="538" y="1248"/>
        <vehicle id="19" x="817" y="498"/>
        <vehicle id="2" x="393" y="-2"/>
        <vehicle id="20" x="1252" y="255"/>
        <vehicle id="21" x="752" y="447"/>
        <vehicle id="22" x="252" y="417"/>
        <vehicle id="23" x="89" y="248"/>
        <vehicle id="3" x="748" y="1230"/>
        <vehicle id="4" x="1252" y="293"/>
        <vehicle id="5" x="991" y="1252"/>
        <vehicle id="6" x="819" y="748"/>
        <vehicle id="7" x="1001" y="497"/>
        <vehicle id="8" x="952" y="1002"/>
        <vehicle id="9" x="540" y="252"/>
    </timestep>
    <timestep time="590.0">
        <vehicle id="0" x="998" y="739"/>
        <vehicle id="1" x="715" y="252"/>
        <vehicle id="10" x="799" y="998"/>
        <vehicle id="11" x="998" y="296"/>
        <vehicle id="12" x="1252" y="192"/>
        <vehicle id="13" x="1133" y="2"/>
        <vehicle id="14" x="748" y="432"/>
        <vehicle id="15" x="248" y="10"/>
        <vehicle id="16" x="809" y="252"/>
        <vehicle id="17" x="998" y="860"/>
        <vehicle id="18" x="663" y="1248"/>
        <vehicle id="19" x="970" y="498"/>
        <vehicle id="2" x="525" y="-2"/>
        <vehicle id="20" x="1252" y="390"/>
        <vehicle id="21" x="802" y="498"/>
        <vehicle id="22" x="252" y="546"/>
        <vehicle id="23" x="205" y="248"/>
        <vehicle id="3" x="748" y="1089"/>
        <vehicle id="4" x="1252" y="430"/>
        <vehicle id="5" x="884" y="1252"/>
        <vehicle id="6" x="957" y="748"/>
        <vehicle id="7" x="971" y="502"/>
        <vehicle id="8" x="829" y="1002"/>
        <vehicle id="9" x="437" y="252"/>
    </timestep>
    <timestep time="600.0">
        <vehicle id="0" x="998" y="597"/>
        <vehicle id="1" x="591" y="252"/>
        <vehicle id="10" x="944" y="998"/>
        <vehicle id="11" x="933" y="252"/>
        <vehicle id="12" x="1252" y="332"/>
        <vehicle id="13" x="1002" y="4"/>
        <vehicle id="14" x="748" y="302"/>
        <vehicle id="15" x="337" y="-2"/>
        <vehicle id="16" x="707" y="252"/>
        <vehicle id="17" x="998" y="734"/>
        <vehicle id="18" x="785" y="1248"/>
        <vehicle id="19" x="942" y="502"/>
        <vehicle id="2" x="659" y="-2"/>
        <vehicle id="20" x="1252" y="525"/>
        <vehicle id="21" x="935" y="498"/>
        <vehicle id="22" x="252" y="676"/>
        <vehicle id="23" x="303" y="248"/>
        <vehicle id="3" x="721" y="1002"/>
        <vehicle id="4" x="1252" y="565"/>
        <vehicle id="5" x="771" y="1252"/>
        <vehicle id="6" x="1078" y="748"/>
        <vehicle id="7" x="853" y="502"/>
        <vehicle id="8" x="740" y="1002"/>
        <vehicle id="9" x="326" y="252"/>
    </timestep>
    <timestep time="610.0">
        <vehicle id="0" x="981" y="502"/>
        <vehicle id="1" x="478" y="252"/>
        <vehicle id="10" x="1063" y="998"/>
        <vehicle id="11" x="799" y="252"/>
        <vehicle id="12" x="1252" y="470"/>
        <vehicle id="13" x="1002" y="131"/>
        <vehicle id="14" x="748" y="172"/>
        <vehicle id="15" x="461" y="-2"/>
        <vehicle id="16" x="593" y="252"/>
        <vehicle id="17" x="998" y="609"/>
        <vehicle id="18" x="909" y="1248"/>
        <vehicle id="19" x="788" y="502"/>
        <vehicle id="2" x="792" y="-2"/>
        <vehicle id="20" x="1252" y="659"/>
        <vehicle id="21" x="998" y="461"/>
        <vehicle id="22" x="252" y="806"/>
        <vehicle id="23" x="419" y="248"/>
        <vehicle id="3" x="582" y="1002"/>
        <vehicle id="4" x="1252" y="702"/>
        <vehicle id="5" x="748" y="1186"/>
        <vehicle id="6" x="1215" y="748"/>
        <vehicle id="7" x="751" y="500"/>
        <vehicle id="8" x="620" y="1002"/>
        <vehicle id="9" x="252" y="263"/>
    </timestep>
    <timestep time="620.0">
        <vehicle id="0" x="847" y="502"/>
        <vehicle id="1" x="354" y="252"/>
        <vehicle id="10" x="1206" y="998"/>
        <vehicle id="11" x="752" y="301"/>
        <vehicle id="12" x="1252" y="611"/>
        <vehicle id="13" x="1002" y="281"/>
        <vehicle id="14" x="748" y="41"/>
        <vehicle id="15" x="583" y="-2"/>
        <vehicle id="16" x="506" y="250"/>
        <vehicle id="17" x="999" y="506"/>
        <vehicle id="18" x="998" y="1236"/>
        <vehicle id="19" x="677" y="502"/>
        <vehicle id="2" x="924" y="-2"/>
        <vehicle id="20" x="1252" y="793"/>
        <vehicle id="21" x="998" y="328"/>
        <vehicle id="22" x="252" y="934"/>
        <vehicle id="23" x="533" y="248"/>
        <vehicle id="3" x="502" y="1027"/>
        <vehicle id="4" x="1252" y="836"/>
        <vehicle id="5" x="748" y="1077"/>
        <vehicle id="6" x="1243" y="748"/>
        <vehicle id="7" x="748" y="400"/>
        <vehicle id="8" x="508" y="1002"/>
        <vehicle id="9" x="252" y="370"/>
    </timestep>
    <timestep time="630.0">
        <vehicle id="0" x="731" y="502"/>
        <vehicle id="1" x="242" y="252"/>
        <vehicle id="10" x="1248" y="939"/>
        <vehicle id="11" x="752" y="437"/>
        <vehicle id="12" x="1252" y="749"/>
        <vehicle id="13" x="1002" y="432"/>
        <vehicle id="14" x="696" y="2"/>
        <vehicle id="15" x="706" y="-2"/>
        <vehicle id="16" x="595" y="248"/>
        <vehicle id="17" x="1002" y="589"/>
        <vehicle id="18" x="998" y="1119"/>
        <vehicle id="19" x="526" y="502"/>
        <vehicle id="2" x="1002" y="32"/>
        <vehicle id="20" x="1252" y="929"/>
        <vehicle id="21" x="998" y="192"/>
        <vehicle id="22" x="252" y="1063"/>
        <vehicle id="23" x="652" y="248"/>
        <vehicle id="3" x="502" y="1169"/>
        <vehicle id="4" x="1252" y="974"/>
        <vehicle id="5" x="748" y="968"/>
        <vehicle id="6" x="1243" y="748"/>
        <vehicle id="7" x="748" y="284"/>
        <vehicle id="8" x="393" y="1002"/>
        <vehicle id="9" x="252" y="481"/>
    </timestep>
    <timestep time="640.0">
        <vehicle id="0" x="589" y="502"/>
        <vehicle id="1" x="117" y="252"/>
        <vehicle id="10" x="1248" y="793"/>
        <vehicle id="11" x="704" y="502"/>
        <vehicle id="12" x="1252" y="887"/>
        <vehicle id="13" x="1002" y="580"/>
        <vehicle id="14" x="565" y="2"/>
        <vehicle id="15" x="829" y="-2"/>
        <vehicle id="16" x="709" y="248"/>
        <vehicle id="17" x="1002" y="713"/>
        <vehicle id="18" x="998" y="995"/>
        <vehicle id="19" x="403" y="502"/>
        <vehicle id="2" x="1002" y="167"/>
        <vehicle id="20" x="1252" y="1064"/>
        <vehicle id="21" x="998" y="57"/>
        <vehicle id="22" x="252" y="1191"/>
        <vehicle id="23" x="760" y="248"/>
        <vehicle id="3" x="478" y="1252"/>
        <vehicle id="4" x="1252" y="1111"/>
        <vehicle id="5" x="748" y="858"/>
        <vehicle id="6" x="1252" y="829"/>
        <vehicle id="7" x="690" y="252"/>
        <vehicle id="8" x="271" y="1002"/>
        <vehicle id="9" x="252" y="592"/>
    </timestep>
    <timestep time="650.0">
        <vehicle id="0" x="462" y="502"/>
        <vehicle id="1" x="5" y="252"/>
        <vehicle id="10" x="1248" y="648"/>
        <vehicle id="11" x="569" y="502"/>
        <vehicle id="12" x="1252" y="1028"/>
        <vehicle id="13" x="1002" y="732"/>
        <vehicle id="14" x="502" y="38"/>
        <vehicle id="15" x="950" y="-2"/>
        <vehicle id="16" x="719" y="252"/>
        <vehicle id="17" x="1002" y="836"/>
        <vehicle id="18" x="998" y="870"/>
        <vehicle id="19" x="261" y="502"/>
        <vehicle id="2" x="1002" y="298"/>
        <vehicle id="20" x="1252" y="1198"/>
        <vehicle id="21" x="961" y="2"/>
        <vehicle id="22" x="248" y="1221"/>
        <vehicle id="23" x="879" y="248"/>
        <vehicle id="3" x="340" y="1252"/>
        <vehicle id="4" x="1252" y="1244"/>
        <vehicle id="5" x="748" y="755"/>
        <vehicle id="6" x="1252" y="966"/>
        <vehicle id="7" x="573" y="252"/>
        <vehicle id="8" x="248" y="930"/>
        <vehicle id="9" x="252" y="703"/>
    </timestep>
    <timestep time="660.0">
        <vehicle id="0" x="320" y="502"/>
        <vehicle id="1" x="2" y="353"/>
        <vehicle id="10" x="1248" y="499"/>
        <vehicle id="11" x="451" y="502"/>
        <vehicle id="12" x="1252" y="1167"/>
        <vehicle id="13" x="1002" y="881"/>
        <vehicle id="14" x="502" y="168"/>
        <vehicle id="15" x="1071" y="-2"/>
        <vehicle id="16" x="605" y="252"/>
        <vehicle id="17" x="1002" y="959"/>
        <vehicle id="18" x="998" y="747"/>
        <vehicle id="19" x="116" y="502"/>
        <vehicle id="2" x="1002" y="431"/>
        <vehicle id="20" x="1200" y="1252"/>
        <vehicle id="21" x="827" y="2"/>
        <vehicle id="22" x="248" y="1094"/>
        <vehicle id="23" x="990" y="248"/>
        <vehicle id="3" x="248" y="1229"/>
        <vehicle id="4" x="1150" y="1252"/>
        <vehicle id="5" x="663" y="752"/>
        <vehicle id="6" x="1176" y="1002"/>
        <vehicle id="7" x="469" y="252"/>
        <vehicle id="8" x="248" y="807"/>
        <vehicle id="9" x="206" y="752"/>
    </timestep>
    <timestep time="670.0">
        <vehicle id="0" x="252" y="534"/>
        <vehicle id="1" x="2" y="476"/>
        <vehicle id="10" x="1248" y="353"/>
        <vehicle id="11" x="315" y="502"/>
        <vehicle id="12" x="1228" y="1252"/>
        <vehicle id="13" x="1012" y="998"/>
        <vehicle id="14" x="526" y="248"/>
        <vehicle id="15" x="1193" y="-2"/>
        <vehicle id="16" x="502" y="250"/>
        <vehicle id="17" x="1002" y="1082"/>
        <vehicle id="18" x="998" y="623"/>
        <vehicle id="19" x="2" y="509"/>
        <vehicle id="2" x="1002" y="564"/>
        <vehicle id="20" x="1067" y="1252"/>
        <vehicle id="21" x="752" y="32"/>
        <vehicle id="22" x="248" y="965"/>
        <vehicle id="23" x="1002" y="337"/>
        <vehicle id="3" x="248" y="1087"/>
        <vehicle id="4" x="1013" y="1252"/>
        <vehicle id="5" x="554" y="752"/>
        <vehicle id="6" x="1039" y="1002"/>
        <vehicle id="7" x="354" y="252"/>
        <vehicle id="8" x="287" y="748"/>
        <vehicle id="9" x="95" y="752"/>
    </timestep>
    <timestep time="680.0">
        <vehicle id="0" x="252" y="672"/>
        <vehicle id="1" x="73" y="498"/>
        <vehicle id="10" x="1248" y="210"/>
        <vehicle id="11" x="271" y="498"/>
        <vehicle id="12" x="1096" y="1252"/>
        <vehicle id="13" x="1152" y="998"/>
        <vehicle id="14" x="653" y="248"/>
        <vehicle id="15" x="1252" y="30"/>
        <vehicle id="16" x="498" y="152"/>
        <vehicle id="17" x="1002" y="1208"/>
        <vehicle id="18" x="998" y="508"/>
        <vehicle id="19" x="2" y="648"/>
        <vehicle id="2" x="1002" y="697"/>
        <vehicle id="20" x="932" y="1252"/>
        <vehicle id="21" x="752" y="166"/>
        <vehicle id="22" x="248" y="838"/>
        <vehicle id="23" x="1002" y="453"/>
        <vehicle id="3" x="248" y="943"/>
        <vehicle id="4" x="873" y="1252"/>
        <vehicle id="5" x="498" y="720"/>
        <vehicle id="6" x="998" y="936"/>
        <vehicle id="7" x="254" y="252"/>
        <vehicle id="8" x="409" y="748"/>
        <vehicle id="9" x="-0" y="748"/>
    </timestep>
    <timestep time="690.0">
        <vehicle id="0" x="252" y="810"/>
        <vehicle id="1" x="198" y="498"/>
        <vehicle id="10" x="1248" y="65"/>
        <vehicle id="11" x="397" y="498"/>
        <vehicle id="12" x="957" y="1252"/>
        <vehicle id="13" x="1248" y="981"/>
        <vehicle id="14" x="758" y="248"/>
        <vehicle id="15" x="1252" y="152"/>
        <vehicle id="16" x="498" y="38"/>
        <vehicle id="17" x="997" y="1251"/>
        <vehicle id="18" x="1002" y="531"/>
        <vehicle id="19" x="2" y="803"/>
        <vehicle id="2" x="1002" y="833"/>
        <vehicle id="20" x="796" y="1252"/>
        <vehicle id="21" x="752" y="299"/>
        <vehicle id="22" x="248" y="710"/>
        <vehicle id="23" x="1002" y="571"/>
        <vehicle id="3" x="248" y="798"/>
        <vehicle id="4" x="754" y="1251"/>
        <vehicle id="5" x="498" y="611"/>
        <vehicle id="6" x="998" y="796"/>
        <vehicle id="7" x="252" y="344"/>
        <vehicle id="8" x="507" y="748"/>
        <vehicle id="9" x="-2" y="646"/>
    </timestep>
    <timestep time="700.0">
        <vehicle id="0" x="252" y="952"/>
        <vehicle id="1" x="306" y="498"/>
        <vehicle id="10" x="1209" y="2"/>
        <vehicle id="11" x="506" y="498"/>
        <vehicle id="12" x="817" y="1252"/>
        <vehicle id="13" x="1248" y="838"/>
        <vehicle id="14" x="889" y="248"/>
        <vehicle id="15" x="1243" y="252"/>
        <vehicle id="16" x="549" y="-2"/>
        <vehicle id="17" x="883" y="1252"/>
        <vehicle id="18" x="1002" y="654"/>
        <vehicle id="19" x="2" y="957"/>
        <vehicle id="2" x="1002" y="968"/>
        <vehicle id="20" x="662" y="1252"/>
        <vehicle id="21" x="752" y="432"/>
        <vehicle id="22" x="248" y="581"/>
        <vehicle id="23" x="1002" y="688"/>
        <vehicle id="3" x="248" y="654"/>
        <vehicle id="4" x="748" y="1140"/>
        <vehicle id="5" x="498" y="508"/>
        <vehicle id="6" x="998" y="658"/>
        <vehicle id="7" x="252" y="460"/>
        <vehicle id="8" x="626" y="748"/>
        <vehicle id="9" x="-2" y="532"/>
    </timestep>
    <timestep time="710.0">
        <vehicle id="0" x="190" y="1002"/>
        <vehicle id="1" x="430" y="498"/>
        <vehicle id="10" x="1065" y="2"/>
        <vehicle id="11" x="636" y="498"/>
        <vehicle id="12" x="679" y="1252"/>
        <vehicle id="13" x="1248" y="689"/>
        <vehicle id="14" x="998" y="248"/>
        <vehicle id="15" x="1126" y="252"/>
        <vehicle id="16" x="663" y="-2"/>
        <vehicle id="17" x="760" y="1252"/>
        <vehicle id="18" x="1002" y="759"/>
        <vehicle id="19" x="2" y="1114"/>
        <vehicle id="2" x="1081" y="998"/>
        <vehicle id="20" x="528" y="1252"/>
        <vehicle id="21" x="752" y="565"/>
        <vehicle id="22" x="248" y="452"/>
        <vehicle id="23" x="972" y="752"/>
        <vehicle id="3" x="248" y="516"/>
        <vehicle id="4" x="748" y="1003"/>
        <vehicle id="5" x="502" y="564"/>
        <vehicle id="6" x="998" y="519"/>
        <vehicle id="7" x="251" y="497"/>
        <vehicle id="8" x="741" y="748"/>
        <vehicle id="9" x="58" y="498"/>
    </timestep>
    <timestep time="720.0">
        <vehicle id="0" x="50" y="1002"/>
        <vehicle id="1" x="524" y="498"/>
        <vehicle id="10" x="922" y="2"/>
        <vehicle id="11" x="748" y="498"/>
        <vehicle id="12" x="541" y="1252"/>
        <vehicle id="13" x="1248" y="539"/>
        <vehicle id="14" x="1123" y="248"/>
        <vehicle id="15" x="1010" y="252"/>
        <vehicle id="16" x="743" y="1"/>
        <vehicle id="17" x="638" y="1252"/>
        <vehicle id="18" x="1002" y="882"/>
        <vehicle id="19" x="2" y="1247"/>
        <vehicle id="2" x="1213" y="998"/>
        <vehicle id="20" x="392" y="1252"/>
        <vehicle id="21" x="752" y="701"/>
        <vehicle id="22" x="248" y="324"/>
        <vehicle id="23" x="856" y="752"/>
        <vehicle id="3" x="337" y="498"/>
        <vehicle id="4" x="748" y="867"/>
        <vehicle id="5" x="502" y="672"/>
        <vehicle id="6" x="998" y="379"/>
        <vehicle id="7" x="201" y="502"/>
        <vehicle id="8" x="855" y="748"/>
        <vehicle id="9" x="170" y="498"/>
    </timestep>
    <timestep time="730.0">
        <vehicle id="0" x="-2" y="948"/>
        <vehicle id="1" x="646" y="498"/>
        <vehicle id="10" x="776" y="2"/>
        <vehicle id="11" x="876" y="498"/>
        <vehicle id="12" x="401" y="1252"/>
        <vehicle id="13" x="1248" y="389"/>
        <vehicle id="14" x="1241" y="248"/>
        <vehicle id="15" x="998" y="159"/>
        <vehicle id="16" x="654" y="2"/>
        <vehicle id="17" x="514" y="1252"/>
        <vehicle id="18" x="1002" y="1006"/>
        <vehicle id="19" x="118" y="1248"/>
        <vehicle id="2" x="1248" y="935"/>
        <vehicle id="20" x="257" y="1252"/>
        <vehicle id="21" x="752" y="835"/>
        <vehicle id="22" x="248" y="196"/>
        <vehicle id="23" x="751" y="752"/>
        <vehicle id="3" x="479" y="498"/>
        <vehicle id="4" x="748" y="730"/>
        <vehicle id="5" x="488" y="752"/>
        <vehicle id="6" x="998" y="240"/>
        <vehicle id="7" x="86" y="502"/>
        <vehicle id="8" x="979" y="748"/>
        <vehicle id="9" x="248" y="489"/>
    </timestep>
    <timestep time="740.0">
        <vehicle id="0" x="-2" y="807"/>
        <vehicle id="1" x="748" y="495"/>
        <vehicle id="10" x="752" y="82"/>
        <vehicle id="11" x="999" y="498"/>
        <vehicle id="12" x="262" y="1252"/>
        <vehicle id="13" x="1246" y="252"/>
        <vehicle id="14" x="1248" y="148"/>
        <vehicle id="15" x="998" y="35"/>
        <vehicle id="16" x="538" y="2"/>
        <vehicle id="17" x="498" y="1161"/>
        <vehicle id="18" x="1002" y="1129"/>
        <vehicle id="19" x="272" y="1248"/>
        <vehicle id="2" x="1248" y="800"/>
        <vehicle id="20" x="124" y="1252"/>
        <vehicle id="21" x="752" y="969"/>
        <vehicle id="22" x="248" y="65"/>
        <vehicle id="23" x="635" y="752"/>
        <vehicle id="3" x="589" y="498"/>
        <vehicle id="4" x="748" y="593"/>
        <vehicle id="5" x="387" y="752"/>
        <vehicle id="6" x="998" y="101"/>
        <vehicle id="7" x="9" y="498"/>
        <vehicle id="8" x="1002" y="820"/>
        <vehicle id="9" x="248" y="380"/>
    </timestep>
    <timestep time="750.0">
        <vehicle id="0" x="-2" y="666"/>
        <vehicle id="1" x="748" y="390"/>
        <vehicle id="10" x="752" y="225"/>
        <vehicle id="11" x="1130" y="498"/>
        <vehicle id="12" x="248" y="1151"/>
        <vehicle id="13" x="1119" y="252"/>
        <vehicle id="14" x="1248" y="17"/>
        <vehicle id="15" x="940" y="2"/>
        <vehicle id="16" x="421" y="2"/>
        <vehicle id="17" x="498" y="1036"/>
        <vehicle id="18" x="1002" y="1242"/>
        <vehicle id="19" x="426" y="1248"/>
        <vehicle id="2" x="1248" y="666"/>
        <vehicle id="20" x="2" y="1251"/>
        <vehicle id="21" x="752" y="1105"/>
        <vehicle id="22" x="284" y="-2"/>
        <vehicle id="23" x="518" y="752"/>
        <vehicle id="3" x="729" y="498"/>
        <vehicle id="4" x="748" y="457"/>
        <vehicle id="5" x="277" y="752"/>
        <vehicle id="6" x="987" y="2"/>
        <vehicle id="7" x="107" y="498"/>
        <vehicle id="8" x="1002" y="944"/>
        <vehicle id="9" x="248" y="270"/>
    </timestep>
    <timestep time="760.0">
        <vehicle id="0" x="-2" y="526"/>
        <vehicle id="1" x="748" y="265"/>
        <vehicle id="10" x="661" y="252"/>
        <vehicle id="11" x="1243" y="498"/>
        <vehicle id="12" x="248" y="1014"/>
        <vehicle id="13" x="999" y="244"/>
        <vehicle id="14" x="1184" y="2"/>
        <vehicle id="15" x="818" y="2"/>
        <vehicle id="16" x="305" y="2"/>
        <vehicle id="17" x="498" y="914"/>
        <vehicle id="18" x="904" y="1252"/>
        <vehicle id="19" x="580" y="1248"/>
        <vehicle id="2" x="1248" y="532"/>
        <vehicle id="20" x="-2" y="1144"/>
        <vehicle id="21" x="752" y="1235"/>
        <vehicle id="22" x="413" y="-2"/>
        <vehicle id="23" x="409" y="752"/>
        <vehicle id="3" x="837" y="498"/>
        <vehicle id="4" x="748" y="321"/>
        <vehicle id="5" x="248" y="689"/>
        <vehicle id="6" x="860" y="2"/>
        <vehicle id="7" x="225" y="498"/>
        <vehicle id="8" x="1002" y="1067"/>
        <vehicle id="9" x="177" y="252"/>
    </timestep>
    <timestep time="770.0">
        <vehicle id="0" x="-2" y="385"/>
        <vehicle id="1" x="748" y="141"/>
        <vehicle id="10" x="520" y="252"/>
        <vehicle id="11" x="1252" y="546"/>
        <vehicle id="12" x="349" y="998"/>
        <vehicle id="13" x="998" y="112"/>
        <vehicle id="14" x="1054" y="2"/>
        <vehicle id="15" x="697" y="2"/>
        <vehicle id="16" x="252" y="38"/>
        <vehicle id="17" x="498" y="790"/>
        <vehicle id="18" x="781" y="1252"/>
        <vehicle id="19" x="735" y="1248"/>
        <vehicle id="2" x="1248" y="398"/>
        <vehicle id="20" x="-2" y="1011"/>
        <vehicle id="21" x="665" y="1252"/>
        <vehicle id="22" x="502" y="16"/>
        <vehicle id="23" x="292" y="752"/>
        <vehicle id="3" x="978" y="498"/>
        <vehicle id="4" x="712" y="252"/>
        <vehicle id="5" x="248" y="582"/>
        <vehicle id="6" x="721" y="2"/>
        <vehicle id="7" x="328" y="498"/>
        <vehicle id="8" x="1002" y="1190"/>
        <vehicle id="9" x="64" y="252"/>
    </timestep>
    <timestep time="780.0">
        <vehicle id="0" x="-2" y="258"/>
        <vehicle id="1" x="748" y="18"/>
        <vehicle id="10" x="389" y="252"/>
        <vehicle id="11" x="1252" y="682"/>
        <vehicle id="12" x="486" y="998"/>
        <vehicle id="13" x="1006" y="-1"/>
        <vehicle id="14" x="1002" y="51"/>
        <vehicle id="15" x="574" y="2"/>
        <vehicle id="16" x="252" y="152"/>
        <vehicle id="17" x="498" y="665"/>
        <vehicle id="18" x="656" y="1252"/>
        <vehicle id="19" x="890" y="1248"/>
        <vehicle id="2" x="1248" y="266"/>
        <vehicle id="20" x="99" y="998"/>
        <vehicle id="21" x="530" y="1252"/>
        <vehicle id="22" x="502" y="141"/>
        <vehicle id="23" x="180" y="752"/>
        <vehicle id="3" x="998" y="415"/>
        <vehicle id="4" x="578" y="252"/>
        <vehicle id="5" x="248" y="474"/>
        <vehicle id="6" x="596" y="2"/>
        <vehicle id="7" x="443" y="498"/>
        <vehicle id="8" x="968" y="1252"/>
        <vehicle id="9" x="15" y="248"/>
    </timestep>
    <timestep time="790.0">
        <vehicle id="0" x="2" y="352"/>
        <vehicle id="1" x="830" y="-2"/>
        <vehicle id="10" x="259" y="252"/>
        <vehicle id="11" x="1252" y="817"/>
        <vehicle id="12" x="502" y="1088"/>
        <vehicle id="13" x="1138" y="-2"/>
        <vehicle id="14" x="1002" y="183"/>
        <vehicle id="15" x="502" y="26"/>
        <vehicle id="16" x="252" y="268"/>
        <vehicle id="17" x="498" y="541"/>
        <vehicle id="18" x="533" y="1252"/>
        <vehicle id="19" x="1043" y="1248"/>
        <vehicle id="2" x="1159" y="252"/>
        <vehicle id="20" x="234" y="998"/>
        <vehicle id="21" x="397" y="1252"/>
        <vehicle id="22" x="500" y="244"/>
        <vehicle id="23" x="63" y="752"/>
        <vehicle id="3" x="998" y="272"/>
        <vehicle id="4" x="514" y="248"/>
        <vehicle id="5" x="248" y="366"/>
        <vehicle id="6" x="499" y="2"/>
        <vehicle id="7" x="540" y="498"/>
        <vehicle id="8" x="845" y="1252"/>
        <vehicle id="9" x="122" y="248"/>
    </timestep>
    <timestep time="800.0">
        <vehicle id="0" x="2" y="495"/>
        <vehicle id="1" x="954" y="-2"/>
        <vehicle id="10" x="252" y="360"/>
        <vehicle id="11" x="1252" y="953"/>
        <vehicle id="12" x="502" y="1224"/>
        <vehicle id="13" x="1252" y="7"/>
        <vehicle id="14" x="1040" y="248"/>
        <vehicle id="15" x="502" y="148"/>
        <vehicle id="16" x="252" y="383"/>
        <vehicle id="17" x="498" y="417"/>
        <vehicle id="18" x="408" y="1252"/>
        <vehicle id="19" x="1197" y="1248"/>
        <vehicle id="2" x="1026" y="252"/>
        <vehicle id="20" x="352" y="998"/>
        <vehicle id="21" x="265" y="1252"/>
        <vehicle id="22" x="498" y="150"/>
        <vehicle id="23" x="-2" y="722"/>
        <vehicle id="3" x="998" y="129"/>
        <vehicle id="4" x="631" y="248"/>
        <vehicle id="5" x="248" y="256"/>
        <vehicle id="6" x="367" y="2"/>
        <vehicle id="7" x="654" y="498"/>
        <vehicle id="8" x="748" y="1243"/>
        <vehicle id="9" x="233" y="248"/>
    </timestep>
    <timestep time="810.0">
        <vehicle id="0" x="2" y="637"/>
        <vehicle id="1" x="1078" y="-2"/>
        <vehicle id="10" x="252" y="478"/>
        <vehicle id="11" x="1252" y="1088"/>
        <vehicle id="12" x="584" y="1248"/>
        <vehicle id="13" x="1252" y="140"/>
        <vehicle id="14" x="1172" y="248"/>
        <vehicle id="15" x="502" y="270"/>
        <vehicle id="16" x="252" y="499"/>
        <vehicle id="17" x="498" y="294"/>
        <vehicle id="18" x="283" y="1252"/>
        <vehicle id="19" x="1248" y="1201"/>
        <vehicle id="2" x="912" y="252"/>
        <vehicle id="20" x="482" y="998"/>
        <vehicle id="21" x="248" y="1157"/>
        <vehicle id="22" x="498" y="22"/>
        <vehicle id="23" x="-2" y="605"/>
        <vehicle id="3" x="999" y="3"/>
        <vehicle id="4" x="744" y="249"/>
        <vehicle id="5" x="248" y="145"/>
        <vehicle id="6" x="230" y="2"/>
        <vehicle id="7" x="748" y="493"/>
        <vehicle id="8" x="748" y="1129"/>
        <vehicle id="9" x="334" y="248"/>
    </timestep>
    <timestep time="820.0">
        <vehicle id="0" x="2" y="778"/>
        <vehicle id="1" x="1200" y="-2"/>
        <vehicle id="10" x="252" y="594"/>
        <vehicle id="11" x="1252" y="1225"/>
        <vehicle id="12" x="724" y="1248"/>
        <vehicle id="13" x="1239" y="252"/>
        <vehicle id="14" x="1248" y="225"/>
        <vehicle id="15" x="502" y="390"/>
        <vehicle id="16" x="252" y="615"/>
        <vehicle id="17" x="498" y="171"/>
        <vehicle id="18" x="161" y="1252"/>
        <vehicle id="19" x="1248" y="1047"/>
        <vehicle id="2" x="775" y="252"/>
        <vehicle id="20" x="602" y="998"/>
        <vehicle id="21" x="248" y="1022"/>
        <vehicle id="22" x="422" y="2"/>
        <vehicle id="23" x="-1" y="506"/>
        <vehicle id="3" x="1123" y="-2"/>
        <vehicle id="4" x="641" y="252"/>
        <vehicle id="5" x="248" y="36"/>
        <vehicle id="6" x="92" y="2"/>
        <vehicle id="7" x="748" y="390"/>
        <vehicle id="8" x="748" y="1007"/>
        <vehicle id="9" x="447" y="248"/>
    </timestep>
    <timestep time="830.0">
        <vehicle id="0" x="2" y="918"/>
        <vehicle id="1" x="1252" y="43"/>
        <vehicle id="10" x="252" y="709"/>
        <vehicle id="11" x="1178" y="1252"/>
        <vehicle id="12" x="864" y="1248"/>
        <vehicle id="13" x="1101" y="252"/>
        <vehicle id="14" x="1248" y="94"/>
        <vehicle id="15" x="502" y="513"/>
        <vehicle id="16" x="252" y="730"/>
        <vehicle id="17" x="498" y="49"/>
        <vehicle id="18" x="35" y="1252"/>
        <vehicle id="19" x="1248" y="891"/>
        <vehicle id="2" x="795" y="248"/>
        <vehicle id="20" x="733" y="998"/>
        <vehicle id="21" x="167" y="1002"/>
        <vehicle id="22" x="293" y="2"/>
        <vehicle id="23" x="2" y="577"/>
        <vehicle id="3" x="1251" y="1"/>
        <vehicle id="4" x="511" y="252"/>
        <vehicle id="5" x="294" y="-2"/>
        <vehicle id="6" x="2" y="15"/>
        <vehicle id="7" x="748" y="273"/>
        <vehicle id="8" x="748" y="884"/>
        <vehicle id="9" x="538" y="248"/>
    </timestep>
    <timestep time="840.0">
        <vehicle id="0" x="28" y="998"/>
        <vehicle id="1" x="1252" y="164"/>
        <vehicle id="10" x="314" y="748"/>
        <vehicle id="11" x="1042" y="1252"/>
        <vehicle id="12" x="1003" y="1248"/>
        <vehicle id="13" x="998" y="233"/>
        <vehicle id="14" x="1240" y="2"/>
        <vehicle id="15" x="502" y="636"/>
        <vehicle id="16" x="252" y="845"/>
        <vehicle id="17" x="542" y="-2"/>
        <vehicle id="18" x="-2" y="1191"/>
        <vehicle id="19" x="1248" y="737"/>
        <vehicle id="2" x="929" y="248"/>
        <vehicle id="20" x="748" y="917"/>
        <vehicle id="21" x="32" y="1002"/>
        <vehicle id="22" x="252" y="66"/>
        <vehicle id="23" x="2" y="696"/>
        <vehicle id="3" x="1252" y="122"/>
        <vehicle id="4" x="502" y="350"/>
        <vehicle id="5" x="404" y="-2"/>
        <vehicle id="6" x="2" y="145"/>
        <vehicle id="7" x="748" y="156"/>
        <vehicle id="8" x="748" y="764"/>
        <vehicle id="9" x="652" y="248"/>
    </timestep>
    <timestep time="850.0">
        <vehicle id="0" x="167" y="998"/>
        <vehicle id="1" x="1252" y="288"/>
        <vehicle id="10" x="459" y="748"/>
        <vehicle id="11" x="998" y="1189"/>
        <vehicle id="12" x="1141" y="1248"/>
        <vehicle id="13" x="998" y="90"/>
        <vehicle id="14" x="1115" y="2"/>
        <vehicle id="15" x="502" y="760"/>
        <vehicle id="16" x="252" y="959"/>
        <vehicle id="17" x="667" y="-2"/>
        <vehicle id="18" x="-2" y="1069"/>
        <vehicle id="19" x="1248" y="584"/>
        <vehicle id="2" x="981" y="252"/>
        <vehicle id="20" x="748" y="780"/>
        <vehicle id="21" x="52" y="998"/>
        <vehicle id="22" x="252" y="193"/>
        <vehicle id="23" x="2" y="816"/>
        <vehicle id="3" x="1252" y="264"/>
        <vehicle id="4" x="502" y="485"/>
        <vehicle id="5" x="514" y="-2"/>
        <vehicle id="6" x="2" y="281"/>
        <vehicle id="7" x="748" y="39"/>
        <vehicle id="8" x="661" y="752"/>
        <vehicle id="9" x="744" y="249"/>
    </timestep>
    <timestep time="860.0">
        <vehicle id="0" x="281" y="998"/>
        <vehicle id="1" x="1252" y="411"/>
        <vehicle id="10" x="578" y="748"/>
        <vehicle id="11" x="998" y="1052"/>
        <vehicle id="12" x="1248" y="1245"/>
        <vehicle id="13" x="998" y="7"/>
        <vehicle id="14" x="985" y="2"/>
        <vehicle id="15" x="502" y="884"/>
        <vehicle id="16" x="303" y="998"/>
        <vehicle id="17" x="752" y="16"/>
        <vehicle id="18" x="-2" y="945"/>
        <vehicle id="19" x="1208" y="502"/>
        <vehicle id="2" x="856" y="252"/>
        <vehicle id="20" x="672" y="752"/>
        <vehicle id="21" x="188" y="998"/>
        <vehicle id="22" x="298" y="248"/>
        <vehicle id="23" x="2" y="933"/>
        <vehicle id="3" x="1252" y="390"/>
        <vehicle id="4" x="502" y="622"/>
        <vehicle id="5" x="622" y="-2"/>
        <vehicle id="6" x="2" y="421"/>
        <vehicle id="7" x="699" y="2"/>
        <vehicle id="8" x="537" y="752"/>
        <vehicle id="9" x="671" y="252"/>
    </timestep>
    <timestep time="870.0">
        <vehicle id="0" x="395" y="998"/>
        <vehicle id="1" x="1252" y="535"/>
        <vehicle id="10" x="723" y="748"/>
        <vehicle id="11" x="998" y="916"/>
        <vehicle id="12" x="1248" y="1130"/>
        <vehicle id="13" x="896" y="2"/>
        <vehicle id="14" x="852" y="2"/>
        <vehicle id="15" x="502" y="1008"/>
        <vehicle id="16" x="418" y="998"/>
        <vehicle id="17" x="752" y="139"/>
        <vehicle id="18" x="-2" y="821"/>
        <vehicle id="19" x="1057" y="502"/>
        <vehicle id="2" x="752" y="258"/>
        <vehicle id="20" x="536" y="752"/>
        <vehicle id="21" x="294" y="998"/>
        <vehicle id="22" x="429" y="248"/>
        <vehicle id="23" x="27" y="998"/>
        <vehicle id="3" x="1252" y="512"/>
        <vehicle id="4" x="504" y="747"/>
        <vehicle id="5" x="731" y="-2"/>
        <vehicle id="6" x="2" y="560"/>
        <vehicle id="7" x="582" y="2"/>
        <vehicle id="8" x="432" y="752"/>
        <vehicle id="9" x="559" y="252"/>
    </timestep>
    <timestep time="880.0">
        <vehicle id="0" x="492" y="998"/>
        <vehicle id="1" x="1252" y="660"/>
        <vehicle id="10" x="748" y="673"/>
        <vehicle id="11" x="998" y="780"/>
        <vehicle id="12" x="1247" y="1003"/>
        <vehicle id="13" x="758" y="2"/>
        <vehicle id="14" x="721" y="2"/>
        <vehicle id="15" x="502" y="1131"/>
        <vehicle id="16" x="518" y="998"/>
        <vehicle id="17" x="752" y="261"/>
        <vehicle id="18" x="-2" y="697"/>
        <vehicle id="19" x="936" y="502"/>
        <vehicle id="2" x="752" y="385"/>
        <vehicle id="20" x="502" y="817"/>
        <vehicle id="21" x="427" y="998"/>
        <vehicle id="22" x="548" y="248"/>
        <vehicle id="23" x="142" y="998"/>
        <vehicle id="3" x="1252" y="638"/>
        <vehicle id="4" x="622" y="748"/>
        <vehicle id="5" x="691" y="2"/>
        <vehicle id="6" x="2" y="699"/>
        <vehicle id="7" x="502" y="12"/>
        <vehicle id="8" x="306" y="752"/>
        <vehicle id="9" x="459" y="252"/>
    </timestep>
    <timestep time="890.0">
        <vehicle id="0" x="607" y="998"/>
        <vehicle id="1" x="1242" y="752"/>
        <vehicle id="10" x="748" y="529"/>
        <vehicle id="11" x="1002" y="802"/>
        <vehicle id="12" x="1126" y="1002"/>
        <vehicle id="13" x="752" y="114"/>
        <vehicle id="14" x="602" y="2"/>
        <vehicle id="15" x="502" y="1242"/>
        <vehicle id="16" x="633" y="998"/>
        <vehicle id="17" x="752" y="385"/>
        <vehicle id="18" x="-2" y="574"/>
        <vehicle id="19" x="781" y="502"/>
        <vehicle id="2" x="752" y="518"/>
        <vehicle id="20" x="502" y="950"/>
        <vehicle id="21" x="552" y="998"/>
        <vehicle id="22" x="678" y="248"/>
        <vehicle id="23" x="249" y="998"/>
        <vehicle id="3" x="1252" y="743"/>
        <vehicle id="4" x="742" y="748"/>
        <vehicle id="5" x="582" y="2"/>
        <vehicle id="6" x="56" y="748"/>
        <vehicle id="7" x="502" y="120"/>
        <vehicle id="8" x="207" y="752"/>
        <vehicle id="9" x="348" y="252"/>
    </timestep>
    <timestep time="900.0">
        <vehicle id="0" x="725" y="998"/>
        <vehicle id="1" x="1124" y="752"/>
        <vehicle id="10" x="752" y="552"/>
        <vehicle id="11" x="1002" y="937"/>
        <vehicle id="12" x="1002" y="1002"/>
        <vehicle id="13" x="752" y="263"/>
        <vehicle id="14" x="508" y="2"/>
        <vehicle id="15" x="498" y="1166"/>
        <vehicle id="16" x="741" y="998"/>
        <vehicle id="17" x="752" y="510"/>
        <vehicle id="18" x="-2" y="451"/>
        <vehicle id="19" x="677" y="502"/>
        <vehicle id="2" x="752" y="653"/>
        <vehicle id="20" x="442" y="1002"/>
        <vehicle id="21" x="687" y="998"/>
        <vehicle id="22" x="745" y="248"/>
        <vehicle id="23" x="365" y="998"/>
        <vehicle id="3" x="1252" y="866"/>
        <vehicle id="4" x="748" y="643"/>
        <vehicle id="5" x="502" y="10"/>
        <vehicle id="6" x="195" y="748"/>
        <vehicle id="7" x="502" y="235"/>
        <vehicle id="8" x="83" y="752"/>
        <vehicle id="9" x="252" y="250"/>
    </timestep>
    <timestep time="910.0">
        <vehicle id="0" x="831" y="998"/>
        <vehicle id="1" x="1008" y="752"/>
        <vehicle id="10" x="752" y="696"/>
        <vehicle id="11" x="954" y="1002"/>
        <vehicle id="12" x="868" y="1002"/>
        <vehicle id="13" x="752" y="414"/>
        <vehicle id="14" x="392" y="2"/>
        <vehicle id="15" x="498" y="1045"/>
        <vehicle id="16" x="851" y="998"/>
        <vehicle id="17" x="752" y="633"/>
        <vehicle id="18" x="-2" y="327"/>
        <vehicle id="19" x="524" y="502"/>
        <vehicle id="2" x="752" y="787"/>
        <vehicle id="20" x="307" y="1002"/>
        <vehicle id="21" x="748" y="972"/>
        <vehicle id="22" x="852" y="248"/>
        <vehicle id="23" x="483" y="998"/>
        <vehicle id="3" x="1252" y="1010"/>
        <vehicle id="4" x="748" y="506"/>
        <vehicle id="5" x="502" y="109"/>
        <vehicle id="6" x="315" y="748"/>
        <vehicle id="7" x="502" y="354"/>
        <vehicle id="8" x="2" y="766"/>
        <vehicle id="9" x="248" y="154"/>
    </timestep>
    <timestep time="920.0">
        <vehicle id="0" x="947" y="998"/>
        <vehicle id="1" x="998" y="654"/>
        <vehicle id="10" x="752" y="840"/>
        <vehicle id="11" x="819" y="1002"/>
        <vehicle id="12" x="753" y="1002"/>
        <vehicle id="13" x="716" y="502"/>
        <vehicle id="14" x="262" y="2"/>
        <vehicle id="15" x="550" y="998"/>
        <vehicle id="16" x="968" y="998"/>
        <vehicle id="17" x="752" y="757"/>
        <vehicle id="18" x="-2" y="204"/>
        <vehicle id="19" x="408" y="502"/>
        <vehicle id="2" x="752" y="920"/>
        <vehicle id="20" x="252" y="1039"/>
        <vehicle id="21" x="748" y="840"/>
        <vehicle id="22" x="981" y="248"/>
        <vehicle id="23" x="525" y="998"/>
        <vehicle id="3" x="1252" y="1154"/>
        <vehicle id="4" x="748" y="370"/>
        <vehicle id="5" x="502" y="217"/>
        <vehicle id="6" x="455" y="748"/>
        <vehicle id="7" x="502" y="469"/>
        <vehicle id="8" x="2" y="891"/>
        <vehicle id="9" x="248" y="42"/>
    </timestep>
    <timestep time="930.0">
        <vehicle id="0" x="1036" y="998"/>
        <vehicle id="1" x="998" y="531"/>
        <vehicle id="10" x="752" y="984"/>
        <vehicle id="11" x="748" y="991"/>
        <vehicle id="12" x="623" y="1002"/>
        <vehicle id="13" x="566" y="502"/>
        <vehicle id="14" x="252" y="98"/>
        <vehicle id="15" x="671" y="998"/>
        <vehicle id="16" x="1057" y="998"/>
        <vehicle id="17" x="752" y="880"/>
        <vehicle id="18" x="-2" y="80"/>
        <vehicle id="19" x="263" y="502"/>
        <vehicle id="2" x="752" y="1054"/>
        <vehicle id="20" x="252" y="1175"/>
        <vehicle id="21" x="748" y="704"/>
        <vehicle id="22" x="1002" y="318"/>
        <vehicle id="23" x="644" y="998"/>
        <vehicle id="3" x="1235" y="1252"/>
        <vehicle id="4" x="748" y="234"/>
        <vehicle id="5" x="502" y="324"/>
        <vehicle id="6" x="580" y="748"/>
        <vehicle id="7" x="502" y="586"/>
        <vehicle id="8" x="-0" y="994"/>
        <vehicle id="9" x="252" y="27"/>
    </timestep>
    <timestep time="940.0">
        <vehicle id="0" x="1150" y="998"/>
        <vehicle id="1" x="930" y="502"/>
        <vehicle id="10" x="849" y="998"/>
        <vehicle id="11" x="748" y="864"/>
        <vehicle id="12" x="503" y="1002"/>
        <vehicle id="13" x="458" y="502"/>
        <vehicle id="14" x="252" y="229"/>
        <vehicle id="15" x="743" y="998"/>
        <vehicle id="16" x="1171" y="998"/>
        <vehicle id="17" x="752" y="995"/>
        <vehicle id="18" x="12" y="-2"/>
        <vehicle id="19" x="252" y="603"/>
        <vehicle id="2" x="752" y="1188"/>
        <vehicle id="20" x="280" y="1248"/>
        <vehicle id="21" x="748" y="569"/>
        <vehicle id="22" x="1002" y="447"/>
        <vehicle id="23" x="735" y="998"/>
        <vehicle id="3" x="1099" y="1252"/>
        <vehicle id="4" x="748" y="98"/>
        <vehicle id="5" x="502" y="432"/>
        <vehicle id="6" x="718" y="748"/>
        <vehicle id="7" x="502" y="701"/>
        <vehicle id="8" x="-2" y="898"/>
        <vehicle id="9" x="252" y="139"/>
    </timestep>
    <timestep time="950.0">
        <vehicle id="0" x="1242" y="998"/>
        <vehicle id="1" x="807" y="502"/>
        <vehicle id="10" x="988" y="998"/>
        <vehicle id="11" x="748" y="729"/>
        <vehicle id="12" x="370" y="1002"/>
        <vehicle id="13" x="307" y="502"/>
        <vehicle id="14" x="169" y="252"/>
        <vehicle id="15" x="822" y="998"/>
        <vehicle id="16" x="1248" y="988"/>
        <vehicle id="17" x="850" y="998"/>
        <vehicle id="18" x="128" y="-2"/>
        <vehicle id="19" x="252" y="756"/>
        <vehicle id="2" x="718" y="1252"/>
        <vehicle id="20" x="415" y="1248"/>
        <vehicle id="21" x="748" y="438"/>
        <vehicle id="22" x="1002" y="577"/>
        <vehicle id="23" x="748" y="967"/>
        <vehicle id="3" x="955" y="1252"/>
        <vehicle id="4" x="752" y="8"/>
        <vehicle id="5" x="502" y="543"/>
        <vehicle id="6" x="843" y="748"/>
        <vehicle id="7" x="502" y="818"/>
        <vehicle id="8" x="-2" y="773"/>
        <vehicle id="9" x="252" y="252"/>
    </timestep>
    <timestep time="960.0">
        <vehicle id="0" x="1248" y="904"/>
        <vehicle id="1" x="689" y="502"/>
        <vehicle id="10" x="998" y="903"/>
        <vehicle id="11" x="748" y="595"/>
        <vehicle id="12" x="252" y="1004"/>
        <vehicle id="13" x="281" y="498"/>
        <vehicle id="14" x="37" y="252"/>
        <vehicle id="15" x="946" y="998"/>
        <vehicle id="16" x="1248" y="882"/>
        <vehicle id="17" x="972" y="998"/>
        <vehicle id="18" x="252" y="-2"/>
        <vehicle id="19" x="252" y="911"/>
        <vehicle id="2" x="584" y="1252"/>
        <vehicle id="20" x="498" y="1221"/>
        <vehicle id="21" x="748" y="304"/>
        <vehicle id="22" x="1002" y="706"/>
        <vehicle id="23" x="748" y="851"/>
        <vehicle id="3" x="809" y="1252"/>
        <vehicle id="4" x="752" y="125"/>
        <vehicle id="5" x="502" y="653"/>
        <vehicle id="6" x="980" y="748"/>
        <vehicle id="7" x="502" y="935"/>
        <vehicle id="8" x="-2" y="650"/>
        <vehicle id="9" x="252" y="367"/>
    </timestep>
    <timestep time="970.0">
        <vehicle id="0" x="1248" y="787"/>
        <vehicle id="1" x="566" y="502"/>
        <vehicle id="10" x="998" y="762"/>
        <vehicle id="11" x="748" y="456"/>
        <vehicle id="12" x="252" y="1123"/>
        <vehicle id="13" x="426" y="498"/>
        <vehicle id="14" x="-2" y="190"/>
        <vehicle id="15" x="1042" y="998"/>
        <vehicle id="16" x="1248" y="766"/>
        <vehicle id="17" x="998" y="939"/>
        <vehicle id="18" x="374" y="-2"/>
        <vehicle id="19" x="281" y="998"/>
        <vehicle id="2" x="450" y="1252"/>
        <vehicle id="20" x="498" y="1090"/>
        <vehicle id="21" x="748" y="170"/>
        <vehicle id="22" x="1002" y="836"/>
        <vehicle id="23" x="744" y="752"/>
        <vehicle id="3" x="748" y="1205"/>
        <vehicle id="4" x="752" y="261"/>
        <vehicle id="5" x="502" y="762"/>
        <vehicle id="6" x="998" y="667"/>
        <vehicle id="7" x="502" y="1051"/>
        <vehicle id="8" x="-2" y="527"/>
        <vehicle id="9" x="252" y="480"/>
    </timestep>
    <timestep time="980.0">
        <vehicle id="0" x="1175" y="752"/>
        <vehicle id="1" x="453" y="502"/>
        <vehicle id="10" x="896" y="752"/>
        <vehicle id="11" x="748" y="320"/>
        <vehicle id="12" x="252" y="1245"/>
        <vehicle id="13" x="498" y="466"/>
        <vehicle id="14" x="-2" y="58"/>
        <vehicle id="15" x="1165" y="998"/>
        <vehicle id="16" x="1248" y="650"/>
        <vehicle id="17" x="998" y="814"/>
        <vehicle id="18" x="492" y="-2"/>
        <vehicle id="19" x="433" y="998"/>
        <vehicle id="2" x="319" y="1252"/>
        <vehicle id="20" x="498" y="956"/>
        <vehicle id="21" x="748" y="37"/>
        <vehicle id="22" x="1002" y="963"/>
        <vehicle id="23" x="645" y="752"/>
        <vehicle id="3" x="748" y="1061"/>
        <vehicle id="4" x="752" y="398"/>
        <vehicle id="5" x="502" y="871"/>
        <vehicle id="6" x="998" y="531"/>
        <vehicle id="7" x="502" y="1171"/>
        <vehicle id="8" x="-2" y="403"/>
        <vehicle id="9" x="252" y="592"/>
    </timestep>
    <timestep time="990.0">
        <vehicle id="0" x="1034" y="752"/>
        <vehicle id="1" x="329" y="502"/>
        <vehicle id="10" x="762" y="752"/>
        <vehicle id="11" x="748" y="184"/>
        <vehicle id="12" x="363" y="1248"/>
        <vehicle id="13" x="498" y="318"/>
        <vehicle id="14" x="34" y="-2"/>
        <vehicle id="15" x="1252" y="1011"/>
        <vehicle id="16" x="1248" y="534"/>
        <vehicle id="17" x="965" y="752"/>
        <vehicle id="18" x="502" y="92"/>
        <vehicle id="19" x="550" y="998"/>
        <vehicle id="2" x="248" y="1223"/>
        <vehicle id="20" x="498" y="824"/>
        <vehicle id="21" x="681" y="2"/>
        <vehicle id="22" x="1002" y="1091"/>
        <vehicle id="23" x="528" y="752"/>
        <vehicle id="3" x="748" y="916"/>
        <vehicle id="4" x="752" y="535"/>
        <vehicle id="5" x="502" y="981"/>
        <vehicle id="6" x="1002" y="556"/>
        <vehicle id="7" x="498" y="1241"/>
        <vehicle id="8" x="-2" y="279"/>
        <vehicle id="9" x="252" y="705"/>
    </timestep>
    <timestep time="1000.0">
        <vehicle id="0" x="925" y="752"/>
        <vehicle id="1" x="252" y="518"/>
        <vehicle id="10" x="653" y="752"/>
        <vehicle id="11" x="748" y="47"/>
        <vehicle id="12" x="503" y="1248"/>
        <vehicle id="13" x="455" y="252"/>
        <vehicle id="14" x="166" y="-2"/>
        <vehicle id="15" x="1252" y="1127"/>
        <vehicle id="16" x="1248" y="418"/>
        <vehicle id="17" x="842" y="752"/>
        <vehicle id="18" x="502" y="215"/>
        <vehicle id="19" x="702" y="998"/>
        <vehicle id="2" x="248" y="1092"/>
        <vehicle id="20" x="498" y="689"/>
        <vehicle id="21" x="548" y="2"/>
        <vehicle id="22" x="1002" y="1221"/>
        <vehicle id="23" x="477" y="752"/>
        <vehicle id="3" x="748" y="772"/>
        <vehicle id="4" x="752" y="672"/>
        <vehicle id="5" x="568" y="998"/>
        <vehicle id="6" x="1002" y="697"/>
        <vehicle id="7" x="498" y="1135"/>
        <vehicle id="8" x="-2" y="156"/>
        <vehicle id="9" x="252" y="814"/>
    </timestep>
    <timestep time="1010.0">
        <vehicle id="0" x="784" y="752"/>
        <vehicle id="1" x="252" y="635"/>
        <vehicle id="10" x="516" y="752"/>
        <vehicle id="11" x="752" y="44"/>
        <vehicle id="12" x="640" y="1248"/>
        <vehicle id="13" x="305" y="252"/>
        <vehicle id="14" x="252" y="18"/>
        <vehicle id="15" x="1252" y="1246"/>
        <vehicle id="16" x="1248" y="302"/>
        <vehicle id="17" x="748" y="740"/>
        <vehicle id="18" x="502" y="337"/>
        <vehicle id="19" x="806" y="998"/>
        <vehicle id="2" x="248" y="958"/>
        <vehicle id="20" x="498" y="552"/>
        <vehicle id="21" x="502" y="59"/>
        <vehicle id="22" x="931" y="1252"/>
        <vehicle id="23" x="360" y="752"/>
        <vehicle id="3" x="748" y="629"/>
        <vehicle id="4" x="779" y="748"/>
        <vehicle id="5" x="676" y="998"/>
        <vehicle id="6" x="1002" y="836"/>
        <vehicle id="7" x="498" y="1017"/>
        <vehicle id="8" x="-2" y="33"/>
        <vehicle id="9" x="252" y="929"/>
    </timestep>
    <timestep time="1020.0">
        <vehicle id="0" x="680" y="752"/>
        <vehicle id="1" x="253" y="747"/>
        <vehicle id="10" x="396" y="752"/>
        <vehicle id="11" x="752" y="180"/>
        <vehicle id="12" x="781" y="1248"/>
        <vehicle id="13" x="252" y="310"/>
        <vehicle id="14" x="252" y="145"/>
        <vehicle id="15" x="1155" y="1252"/>
        <vehicle id="16" x="1248" y="187"/>
        <vehicle id="17" x="748" y="620"/>
        <vehicle id="18" x="502" y="461"/>
        <vehicle id="19" x="961" y="998"/>
        <vehicle id="2" x="248" y="825"/>
        <vehicle id="20" x="446" y="502"/>
        <vehicle id="21" x="502" y="193"/>
        <vehicle id="22" x="802" y="1252"/>
        <vehicle id="23" x="256" y="752"/>
        <vehicle id="3" x="748" y="486"/>
        <vehicle id="4" x="912" y="748"/>
        <vehicle id="5" x="782" y="998"/>
        <vehicle id="6" x="1002" y="973"/>
        <vehicle id="7" x="498" y="899"/>
        <vehicle id="8" x="60" y="-2"/>
        <vehicle id="9" x="248" y="987"/>
    </timestep>
    <timestep time="1030.0">
        <vehicle id="0" x="539" y="752"/>
        <vehicle id="1" x="360" y="748"/>
        <vehicle id="10" x="262" y="752"/>
        <vehicle id="11" x="722" y="252"/>
        <vehicle id="12" x="919" y="1248"/>
        <vehicle id="13" x="252" y="458"/>
        <vehicle id="14" x="252" y="277"/>
        <vehicle id="15" x="1033" y="1252"/>
        <vehicle id="16" x="1248" y="69"/>
        <vehicle id="17" x="748" y="505"/>
        <vehicle id="18" x="502" y="585"/>
        <vehicle id="19" x="1081" y="998"/>
        <vehicle id="2" x="248" y="692"/>
        <vehicle id="20" x="312" y="502"/>
        <vehicle id="21" x="502" y="326"/>
        <vehicle id="22" x="778" y="1248"/>
        <vehicle id="23" x="252" y="844"/>
        <vehicle id="3" x="748" y="342"/>
        <vehicle id="4" x="987" y="752"/>
        <vehicle id="5" x="891" y="998"/>
        <vehicle id="6" x="998" y="942"/>
        <vehicle id="7" x="498" y="782"/>
        <vehicle id="8" x="185" y="-2"/>
        <vehicle id="9" x="248" y="882"/>
    </timestep>
    <timestep time="1040.0">
        <vehicle id="0" x="502" y="816"/>
        <vehicle id="1" x="482" y="748"/>
        <vehicle id="10" x="128" y="752"/>
        <vehicle id="11" x="587" y="252"/>
        <vehicle id="12" x="1057" y="1248"/>
        <vehicle id="13" x="248" y="442"/>
        <vehicle id="14" x="252" y="408"/>
        <vehicle id="15" x="911" y="1252"/>
        <vehicle id="16" x="1233" y="2"/>
        <vehicle id="17" x="651" y="502"/>
        <vehicle id="18" x="502" y="709"/>
        <vehicle id="19" x="1231" y="998"/>
        <vehicle id="2" x="248" y="558"/>
        <vehicle id="20" x="211" y="502"/>
        <vehicle id="21" x="502" y="460"/>
        <vehicle id="22" x="904" y="1248"/>
        <vehicle id="23" x="252" y="961"/>
        <vehicle id="3" x="748" y="197"/>
        <vehicle id="4" x="862" y="752"/>
        <vehicle id="5" x="992" y="998"/>
        <vehicle id="6" x="998" y="805"/>
        <vehicle id="7" x="498" y="665"/>
        <vehicle id="9" x="248" y="770"/>
    </timestep>
    <timestep time="1050.0">
        <vehicle id="0" x="502" y="957"/>
        <vehicle id="1" x="498" y="674"/>
        <vehicle id="10" x="1" y="750"/>
        <vehicle id="11" x="481" y="252"/>
        <vehicle id="12" x="1197" y="1248"/>
        <vehicle id="13" x="248" y="292"/>
        <vehicle id="14" x="248" y="487"/>
        <vehicle id="15" x="790" y="1252"/>
        <vehicle id="16" x="1119" y="2"/>
        <vehicle id="17" x="527" y="502"/>
        <vehicle id="18" x="502" y="829"/>
        <vehicle id="19" x="1248" y="907"/>
        <vehicle id="2" x="248" y="422"/>
        <vehicle id="20" x="77" y="502"/>
        <vehicle id="21" x="502" y="594"/>
        <vehicle id="22" x="1032" y="1248"/>
        <vehicle id="23" x="311" y="998"/>
        <vehicle id="3" x="748" y="54"/>
        <vehicle id="4" x="749" y="746"/>
        <vehicle id="5" x="1094" y="998"/>
        <vehicle id="6" x="998" y="668"/>
        <vehicle id="7" x="498" y="548"/>
        <vehicle id="9" x="248" y="657"/>
    </timestep>
    <timestep time="1060.0">
        <vehicle id="0" x="567" y="998"/>
        <vehicle id="1" x="498" y="549"/>
        <vehicle id="10" x="-2" y="621"/>
        <vehicle id="11" x="345" y="252"/>
        <vehicle id="12" x="1248" y="1195"/>
        <vehicle id="13" x="325" y="248"/>
        <vehicle id="14" x="248" y="367"/>
        <vehicle id="15" x="667" y="1252"/>
        <vehicle id="16" x="1008" y="2"/>
        <vehicle id="17" x="465" y="502"/>
        <vehicle id="18" x="502" y="951"/>
        <vehicle id="19" x="1248" y="753"/>
        <vehicle id="2" x="248" y="288"/>
        <vehicle id="20" x="15" y="498"/>
        <vehicle id="21" x="502" y="725"/>
        <vehicle id="22" x="1161" y="1248"/>
        <vehicle id="23" x="428" y="998"/>
        <vehicle id="3" x="695" y="2"/>
        <vehicle id="4" x="748" y="619"/>
        <vehicle id="5" x="1202" y="998"/>
        <vehicle id="6" x="998" y="527"/>
        <vehicle id="7" x="498" y="430"/>
        <vehicle id="9" x="248" y="542"/>
    </timestep>
    <timestep time="1070.0">
        <vehicle id="0" x="708" y="998"/>
        <vehicle id="1" x="498" y="425"/>
        <vehicle id="10" x="-2" y="477"/>
        <vehicle id="11" x="252" y="262"/>
        <vehicle id="12" x="1248" y="1058"/>
        <vehicle id="13" x="472" y="248"/>
        <vehicle id="14" x="248" y="235"/>
        <vehicle id="15" x="546" y="1252"/>
        <vehicle id="16" x="1002" y="94"/>
        <vehicle id="17" x="340" y="502"/>
        <vehicle id="18" x="502" y="1075"/>
        <vehicle id="19" x="1248" y="598"/>
        <vehicle id="2" x="322" y="248"/>
        <vehicle id="20" x="132" y="498"/>
        <vehicle id="21" x="502" y="858"/>
        <vehicle id="22" x="1248" y="1239"/>
        <vehicle id="23" x="534" y="998"/>
        <vehicle id="3" x="552" y="2"/>
        <vehicle id="4" x="748" y="482"/>
        <vehicle id="5" x="1252" y="1032"/>
        <vehicle id="6" x="1068" y="498"/>
        <vehicle id="7" x="498" y="313"/>
        <vehicle id="9" x="300" y="498"/>
    </timestep>
    <timestep time="1080.0">
        <vehicle id="0" x="748" y="933"/>
        <vehicle id="1" x="498" y="301"/>
        <vehicle id="10" x="-2" y="331"/>
        <vehicle id="11" x="252" y="386"/>
        <vehicle id="12" x="1248" y="921"/>
        <vehicle id="13" x="493" y="248"/>
        <vehicle id="14" x="248" y="104"/>
        <vehicle id="15" x="423" y="1252"/>
        <vehicle id="16" x="1002" y="209"/>
        <vehicle id="17" x="257" y="502"/>
        <vehicle id="18" x="502" y="1198"/>
        <vehicle id="19" x="1222" y="502"/>
        <vehicle id="2" x="457" y="248"/>
        <vehicle id="20" x="249" y="498"/>
        <vehicle id="21" x="502" y="991"/>
        <vehicle id="22" x="1248" y="1125"/>
        <vehicle id="23" x="651" y="998"/>
        <vehicle id="3" x="502" y="58"/>
        <vehicle id="4" x="748" y="345"/>
        <vehicle id="5" x="1252" y="1142"/>
        <vehicle id="6" x="1208" y="498"/>
        <vehicle id="7" x="498" y="196"/>
        <vehicle id="9" x="412" y="498"/>
    </timestep>
    <timestep time="1090.0">
        <vehicle id="0" x="748" y="789"/>
        <vehicle id="1" x="454" y="252"/>
        <vehicle id="10" x="-2" y="186"/>
        <vehicle id="11" x="261" y="498"/>
        <vehicle id="12" x="1248" y="781"/>
        <vehicle id="13" x="493" y="248"/>
        <vehicle id="14" x="255" y="-1"/>
        <vehicle id="15" x="301" y="1252"/>
        <vehicle id="16" x="1002" y="323"/>
        <vehicle id="17" x="257" y="502"/>
        <vehicle id="18" x="540" y="1248"/>
        <vehicle id="19" x="1073" y="502"/>
        <vehicle id="2" x="485" y="248"/>
        <vehicle id="20" x="376" y="498"/>
        <vehicle id="21" x="502" y="1125"/>
        <vehicle id="22" x="1248" y="994"/>
        <vehicle id="23" x="747" y="997"/>
        <vehicle id="3" x="502" y="203"/>
        <vehicle id="4" x="748" y="209"/>
        <vehicle id="5" x="1252" y="1246"/>
        <vehicle id="6" x="1248" y="432"/>
        <vehicle id="7" x="498" y="79"/>
        <vehicle id="9" x="506" y="498"/>
    </timestep>
    <timestep time="1100.0">
        <vehicle id="0" x="748" y="649"/>
        <vehicle id="1" x="331" y="252"/>
        <vehicle id="10" x="-2" y="43"/>
        <vehicle id="11" x="390" y="498"/>
        <vehicle id="12" x="1168" y="752"/>
        <vehicle id="13" x="502" y="285"/>
        <vehicle id="14" x="373" y="-2"/>
        <vehicle id="15" x="248" y="1210"/>
        <vehicle id="16" x="1002" y="439"/>
        <vehicle id="17" x="334" y="498"/>
        <vehicle id="18" x="664" y="1248"/>
        <vehicle id="19" x="1002" y="543"/>
        <vehicle id="2" x="502" y="259"/>
        <vehicle id="20" x="499" y="498"/>
        <vehicle id="21" x="501" y="1246"/>
        <vehicle id="22" x="1248" y="867"/>
        <vehicle id="23" x="748" y="904"/>
        <vehicle id="3" x="502" y="347"/>
        <vehicle id="4" x="748" y="72"/>
        <vehicle id="5" x="1163" y="1252"/>
        <vehicle id="6" x="1248" y="294"/>
        <vehicle id="7" x="502" y="8"/>
        <vehicle id="9" x="616" y="498"/>
    </timestep>
    <timestep time="1110.0">
        <vehicle id="0" x="748" y="513"/>
        <vehicle id="1" x="215" y="252"/>
        <vehicle id="10" x="63" y="-2"/>
        <vehicle id="11" x="492" y="498"/>
        <vehicle id="12" x="1029" y="752"/>
        <vehicle id="13" x="502" y="434"/>
        <vehicle id="14" x="494" y="-1"/>
        <vehicle id="15" x="248" y="1088"/>
        <vehicle id="16" x="1002" y="556"/>
        <vehicle id="17" x="459" y="498"/>
        <vehicle id="18" x="748" y="1234"/>
        <vehicle id="19" x="1002" y="697"/>
        <vehicle id="2" x="502" y="384"/>
        <vehicle id="20" x="632" y="498"/>
        <vehicle id="21" x="387" y="1252"/>
        <vehicle id="22" x="1248" y="739"/>
        <vehicle id="23" x="748" y="787"/>
        <vehicle id="3" x="502" y="489"/>
        <vehicle id="4" x="782" y="-2"/>
        <vehicle id="5" x="1055" y="1252"/>
        <vehicle id="6" x="1182" y="252"/>
        <vehicle id="7" x="502" y="109"/>
        <vehicle id="9" x="729" y="498"/>
    </timestep>
    <timestep time="1120.0">
        <vehicle id="0" x="852" y="498"/>
        <vehicle id="1" x="90" y="252"/>
        <vehicle id="10" x="208" y="-2"/>
        <vehicle id="11" x="493" y="498"/>
        <vehicle id="12" x="998" y="705"/>
        <vehicle id="13" x="502" y="583"/>
        <vehicle id="14" x="502" y="108"/>
        <vehicle id="15" x="248" y="968"/>
        <vehicle id="16" x="1002" y="671"/>
        <vehicle id="17" x="485" y="498"/>
        <vehicle id="18" x="748" y="1113"/>
        <vehicle id="19" x="1002" y="853"/>
        <vehicle id="2" x="502" y="516"/>
        <vehicle id="20" x="749" y="498"/>
        <vehicle id="21" x="258" y="1252"/>
        <vehicle id="22" x="1248" y="611"/>
        <vehicle id="23" x="803" y="748"/>
        <vehicle id="3" x="601" y="498"/>
        <vehicle id="4" x="917" y="-2"/>
        <vehicle id="5" x="998" y="1221"/>
        <vehicle id="6" x="1042" y="252"/>
        <vehicle id="7" x="502" y="227"/>
        <vehicle id="9" x="816" y="498"/>
    </timestep>
    <timestep time="1130.0">
        <vehicle id="0" x="985" y="498"/>
        <vehicle id="1" x="2" y="262"/>
        <vehicle id="10" x="252" y="72"/>
        <vehicle id="11" x="586" y="498"/>
        <vehicle id="12" x="998" y="566"/>
        <vehicle id="13" x="502" y="732"/>
        <vehicle id="14" x="502" y="239"/>
        <vehicle id="15" x="248" y="842"/>
        <vehicle id="16" x="987" y="752"/>
        <vehicle id="17" x="556" y="498"/>
        <vehicle id="18" x="747" y="1003"/>
        <vehicle id="19" x="1002" y="1008"/>
        <vehicle id="2" x="502" y="648"/>
        <vehicle id="20" x="880" y="498"/>
        <vehicle id="21" x="248" y="1150"/>
        <vehicle id="22" x="1248" y="484"/>
        <vehicle id="23" x="921" y="748"/>
        <vehicle id="3" x="737" y="498"/>
        <vehicle id="4" x="984" y="2"/>
        <vehicle id="5" x="998" y="1111"/>
        <vehicle id="6" x="1037" y="248"/>
        <vehicle id="7" x="435" y="252"/>
        <vehicle id="9" x="929" y="498"/>
    </timestep>
    <timestep time="1140.0">
        <vehicle id="0" x="1002" y="591"/>
        <vehicle id="1" x="2" y="378"/>
        <vehicle id="10" x="252" y="216"/>
        <vehicle id="11" x="723" y="498"/>
        <vehicle id="12" x="956" y="502"/>
        <vehicle id="13" x="502" y="880"/>
        <vehicle id="14" x="502" y="370"/>
        <vehicle id="15" x="248" y="721"/>
        <vehicle id="16" x="876" y="752"/>
        <vehicle id="17" x="679" y="498"/>
        <vehicle id="18" x="636" y="1002"/>
        <vehicle id="19" x="1002" y="1162"/>
        <vehicle id="2" x="502" y="782"/>
        <vehicle id="20" x="998" y="498"/>
        <vehicle id="21" x="248" y="1017"/>
        <vehicle id="22" x="1248" y="356"/>
        <vehicle id="23" x="1002" y="761"/>
        <vehicle id="3" x="853" y="498"/>
        <vehicle id="4" x="860" y="2"/>
        <vehicle id="5" x="998" y="1002"/>
        <vehicle id="6" x="1174" y="248"/>
        <vehicle id="7" x="318" y="252"/>
        <vehicle id="9" x="998" y="482"/>
    </timestep>
    <timestep time="1150.0">
        <vehicle id="0" x="1002" y="732"/>
        <vehicle id="1" x="2" y="493"/>
        <vehicle id="10" x="335" y="248"/>
        <vehicle id="11" x="752" y="576"/>
        <vehicle id="12" x="816" y="502"/>
        <vehicle id="13" x="502" y="1029"/>
        <vehicle id="14" x="502" y="492"/>
        <vehicle id="15" x="248" y="600"/>
        <vehicle id="16" x="762" y="752"/>
        <vehicle id="17" x="748" y="473"/>
        <vehicle id="18" x="516" y="1002"/>
        <vehicle id="19" x="970" y="1252"/>
        <vehicle id="2" x="502" y="917"/>
        <vehicle id="20" x="1132" y="498"/>
        <vehicle id="21" x="248" y="883"/>
        <vehicle id="22" x="1248" y="226"/>
        <vehicle id="23" x="1002" y="873"/>
        <vehicle id="4" x="724" y="2"/>
        <vehicle id="5" x="998" y="891"/>
        <vehicle id="6" x="1246" y="249"/>
        <vehicle id="7" x="264" y="248"/>
        <vehicle id="9" x="998" y="373"/>
    </timestep>
    <timestep time="1160.0">
        <vehicle id="0" x="911" y="752"/>
        <vehicle id="1" x="102" y="498"/>
        <vehicle id="10" x="479" y="248"/>
        <vehicle id="11" x="752" y="713"/>
        <vehicle id="12" x="752" y="536"/>
        <vehicle id="13" x="502" y="1181"/>
        <vehicle id="14" x="601" y="498"/>
        <vehicle id="15" x="248" y="477"/>
        <vehicle id="16" x="748" y="673"/>
        <vehicle id="17" x="748" y="348"/>
        <vehicle id="18" x="407" y="1002"/>
        <vehicle id="19" x="817" y="1252"/>
        <vehicle id="2" x="502" y="1051"/>
        <vehicle id="20" x="1244" y="500"/>
        <vehicle id="21" x="248" y="759"/>
        <vehicle id="22" x="1248" y="98"/>
        <vehicle id="23" x="1002" y="989"/>
        <vehicle id="4" x="588" y="2"/>
        <vehicle id="5" x="998" y="784"/>
        <vehicle id="6" x="1252" y="357"/>
        <vehicle id="7" x="372" y="248"/>
        <vehicle id="9" x="998" y="260"/>
    </timestep>
    <timestep time="1170.0">
        <vehicle id="0" x="771" y="752"/>
        <vehicle id="1" x="225" y="498"/>
        <vehicle id="10" x="583" y="248"/>
        <vehicle id="11" x="752" y="849"/>
        <vehicle id="12" x="752" y="674"/>
        <vehicle id="13" x="541" y="1248"/>
        <vehicle id="14" x="729" y="498"/>
        <vehicle id="15" x="248" y="355"/>
        <vehicle id="16" x="748" y="557"/>
        <vehicle id="17" x="742" y="252"/>
        <vehicle id="18" x="283" y="1002"/>
        <vehicle id="19" x="663" y="1252"/>
        <vehicle id="2" x="502" y="1184"/>
        <vehicle id="20" x="1139" y="502"/>
        <vehicle id="21" x="252" y="830"/>
        <vehicle id="22" x="1243" y="2"/>
        <vehicle id="23" x="925" y="1002"/>
        <vehicle id="4" x="502" y="27"/>
        <vehicle id="5" x="998" y="675"/>
        <vehicle id="6" x="1252" y="498"/>
        <vehicle id="7" x="484" y="248"/>
        <vehicle id="9" x="918" y="252"/>
    </timestep>
    <timestep time="1180.0">
        <vehicle id="0" x="749" y="747"/>
        <vehicle id="1" x="331" y="498"/>
        <vehicle id="10" x="727" y="248"/>
        <vehicle id="11" x="752" y="985"/>
        <vehicle id="12" x="717" y="752"/>
        <vehicle id="13" x="691" y="1248"/>
        <vehicle id="14" x="754" y="498"/>
        <vehicle id="15" x="252" y="250"/>
        <vehicle id="16" x="781" y="498"/>
        <vehicle id="17" x="633" y="252"/>
        <vehicle id="18" x="190" y="1002"/>
        <vehicle id="19" x="510" y="1252"/>
        <vehicle id="2" x="529" y="1248"/>
        <vehicle id="20" x="1011" y="502"/>
        <vehicle id="21" x="252" y="963"/>
        <vehicle id="22" x="1132" y="2"/>
        <vehicle id="23" x="808" y="1002"/>
        <vehicle id="4" x="502" y="162"/>
        <vehicle id="5" x="998" y="568"/>
        <vehicle id="6" x="1252" y="636"/>
        <vehicle id="7" x="591" y="248"/>
        <vehicle id="9" x="804" y="252"/>
    </timestep>
    <timestep time="1190.0">
        <vehicle id="0" x="748" y="622"/>
        <vehicle id="1" x="456" y="498"/>
        <vehicle id="10" x="840" y="248"/>
        <vehicle id="11" x="752" y="1124"/>
        <vehicle id="12" x="578" y="752"/>
        <vehicle id="13" x="748" y="1196"/>
        <vehicle id="14" x="866" y="498"/>
        <vehicle id="15" x="367" y="248"/>
        <vehicle id="16" x="894" y="498"/>
        <vehicle id="17" x="513" y="252"/>
        <vehicle id="18" x="66" y="1002"/>
        <vehicle id="19" x="357" y="1252"/>
        <vehicle id="2" x="663" y="1248"/>
        <vehicle id="20" x="1002" y="595"/>
        <vehicle id="21" x="248" y="964"/>
        <vehicle id="22" x="1001" y="2"/>
        <vehicle id="23" x="710" y="1002"/>
        <vehicle id="4" x="502" y="297"/>
        <vehicle id="5" x="1021" y="498"/>
        <vehicle id="6" x="1252" y="773"/>
        <vehicle id="7" x="706" y="248"/>
        <vehicle id="9" x="752" y="280"/>
    </timestep>
    <timestep time="1200.0">
        <vehicle id="0" x="748" y="481"/>
        <vehicle id="10" x="981" y="248"/>
        <vehicle id="11" x="752" y="1243"/>
        <vehicle id="12" x="470" y="752"/>
        <vehicle id="13" x="748" y="1048"/>
        <vehicle id="14" x="982" y="498"/>
        <vehicle id="15" x="486" y="248"/>
        <vehicle id="16" x="998" y="498"/>
        <vehicle id="17" x="407" y="252"/>
        <vehicle id="18" x="-2" y="970"/>
        <vehicle id="19" x="202" y="1252"/>
        <vehicle id="2" x="797" y="1248"/>
        <vehicle id="20" x="1002" y="731"/>
        <vehicle id="21" x="248" y="829"/>
        <vehicle id="22" x="875" y="2"/>
        <vehicle id="23" x="594" y="1002"/>
        <vehicle id="4" x="502" y="434"/>
        <vehicle id="5" x="1128" y="498"/>
        <vehicle id="6" x="1252" y="914"/>
        <vehicle id="7" x="748" y="210"/>
        <vehicle id="9" x="752" y="391"/>
    </timestep>
    <timestep time="1210.0">
        <vehicle id="0" x="748" y="340"/>
        <vehicle id="10" x="998" y="162"/>
        <vehicle id="11" x="748" y="1154"/>
        <vehicle id="12" x="329" y="752"/>
        <vehicle id="13" x="748" y="899"/>
        <vehicle id="14" x="1088" y="498"/>
        <vehicle id="15" x="596" y="248"/>
        <vehicle id="16" x="1111" y="498"/>
        <vehicle id="17" x="283" y="252"/>
        <vehicle id="18" x="-2" y="846"/>
        <vehicle id="19" x="46" y="1252"/>
        <vehicle id="2" x="930" y="1248"/>
        <vehicle id="20" x="1002" y="868"/>
        <vehicle id="21" x="222" y="752"/>
        <vehicle id="22" x="746" y="2"/>
        <vehicle id="23" x="502" y="1007"/>
        <vehicle id="4" x="502" y="571"/>
        <vehicle id="5" x="1235" y="498"/>
        <vehicle id="6" x="1230" y="1002"/>
        <vehicle id="7" x="748" y="95"/>
        <vehicle id="9" x="752" y="503"/>
    </timestep>
    <timestep time="1220.0">
        <vehicle id="0" x="748" y="200"/>
        <vehicle id="10" x="998" y="18"/>
        <vehicle id="11" x="748" y="1018"/>
        <vehicle id="12" x="271" y="748"/>
        <vehicle id="13" x="748" y="757"/>
        <vehicle id="14" x="1205" y="498"/>
        <vehicle id="15" x="718" y="248"/>
        <vehicle id="16" x="1227" y="498"/>
        <vehicle id="17" x="252" y="315"/>
        <vehicle id="18" x="2" y="757"/>
        <vehicle id="19" x="-2" y="1180"/>
        <vehicle id="2" x="1062" y="1248"/>
        <vehicle id="20" x="1002" y="993"/>
        <vehicle id="21" x="90" y="752"/>
        <vehicle id="22" x="617" y="2"/>
        <vehicle id="23" x="502" y="1112"/>
        <vehicle id="4" x="502" y="709"/>
        <vehicle id="5" x="1248" y="430"/>
        <vehicle id="6" x="1096" y="1002"/>
        <vehicle id="7" x="751" y="6"/>
        <vehicle id="9" x="752" y="615"/>
    </timestep>
    <timestep time="1230.0">
        <vehicle id="0" x="748" y="61"/>
        <vehicle id="11" x="748" y="881"/>
        <vehicle id="12" x="402" y="748"/>
        <vehicle id="13" x="633" y="752"/>
        <vehicle id="14" x="1252" y="535"/>
        <vehicle id="15" x="811" y="248"/>
        <vehicle id="16" x="1252" y="564"/>
        <vehicle id="17" x="252" y="439"/>
        <vehicle id="18" x="2" y="857"/>
        <vehicle id="19" x="-2" y="1026"/>
        <vehicle id="2" x="1195" y="1248"/>
        <vehicle id="20" x="1108" y="998"/>
        <vehicle id="21" x="2" y="762"/>
        <vehicle id="22" x="503" y="3"/>
        <vehicle id="23" x="502" y="1228"/>
        <vehicle id="5" x="1248" y="321"/>
        <vehicle id="6" x="977" y="1002"/>
        <vehicle id="7" x="752" y="94"/>
        <vehicle id="9" x="752" y="728"/>
    </timestep>
    <timestep time="1240.0">
        <vehicle id="0" x="713" y="2"/>
        <vehicle id="11" x="748" y="745"/>
        <vehicle id="12" x="498" y="735"/>
        <vehicle id="13" x="508" y="752"/>
        <vehicle id="14" x="1252" y="659"/>
        <vehicle id="15" x="934" y="248"/>
        <vehicle id="16" x="1252" y="681"/>
        <vehicle id="17" x="289" y="498"/>
        <vehicle id="18" x="2" y="981"/>
        <vehicle id="19" x="-2" y="870"/>
        <vehicle id="2" x="1248" y="1211"/>
        <vehicle id="20" x="1236" y="998"/>
        <vehicle id="21" x="2" y="885"/>
        <vehicle id="22" x="502" y="112"/>
        <vehicle id="23" x="571" y="1248"/>
        <vehicle id="5" x="1233" y="252"/>
        <vehicle id="6" x="838" y="1002"/>
        <vehicle id="7" x="752" y="209"/>
        <vehicle id="9" x="752" y="840"/>
    </timestep>
    <timestep time="1250.0">
        <vehicle id="0" x="573" y="2"/>
        <vehicle id="11" x="748" y="609"/>
        <vehicle id="12" x="498" y="602"/>
        <vehicle id="13" x="502" y="859"/>
        <vehicle id="14" x="1252" y="776"/>
        <vehicle id="15" x="1002" y="281"/>
        <vehicle id="16" x="1252" y="798"/>
        <vehicle id="17" x="416" y="498"/>
        <vehicle id="18" x="88" y="998"/>
        <vehicle id="19" x="3" y="749"/>
        <vehicle id="2" x="1248" y="1079"/>
        <vehicle id="20" x="1248" y="907"/>
        <vehicle id="21" x="6" y="998"/>
        <vehicle id="22" x="502" y="241"/>
        <vehicle id="23" x="689" y="1248"/>
        <vehicle id="5" x="1125" y="252"/>
        <vehicle id="6" x="748" y="987"/>
        <vehicle id="7" x="752" y="326"/>
        <vehicle id="9" x="752" y="953"/>
    </timestep>
    <timestep time="1260.0">
        <vehicle id="0" x="432" y="2"/>
        <vehicle id="11" x="741" y="502"/>
        <vehicle id="12" x="481" y="502"/>
        <vehicle id="13" x="502" y="993"/>
        <vehicle id="14" x="1252" y="894"/>
        <vehicle id="15" x="1002" y="401"/>
        <vehicle id="16" x="1252" y="915"/>
        <vehicle id="17" x="494" y="499"/>
        <vehicle id="18" x="213" y="998"/>
        <vehicle id="19" x="142" y="748"/>
        <vehicle id="2" x="1220" y="1002"/>
        <vehicle id="20" x="1248" y="773"/>
        <vehicle id="21" x="120" y="998"/>
        <vehicle id="22" x="502" y="370"/>
        <vehicle id="23" x="808" y="1248"/>
        <vehicle id="5" x="1016" y="252"/>
        <vehicle id="6" x="748" y="853"/>
        <vehicle id="7" x="752" y="442"/>
        <vehicle id="9" x="711" y="1002"/>
    </timestep>
    <timestep time="1270.0">
        <vehicle id="0" x="291" y="2"/>
        <vehicle id="11" x="619" y="502"/>
        <vehicle id="12" x="349" y="502"/>
        <vehicle id="13" x="379" y="1002"/>
        <vehicle id="14" x="1252" y="989"/>
        <vehicle id="15" x="993" y="502"/>
        <vehicle id="16" x="1248" y="988"/>
        <vehicle id="17" x="407" y="502"/>
        <vehicle id="18" x="318" y="998"/>
        <vehicle id="19" x="274" y="748"/>
        <vehicle id="2" x="1090" y="1002"/>
        <vehicle id="20" x="1170" y="752"/>
        <vehicle id="21" x="242" y="998"/>
        <vehicle id="22" x="502" y="498"/>
        <vehicle id="23" x="925" y="1248"/>
        <vehicle id="5" x="917" y="252"/>
        <vehicle id="6" x="748" y="714"/>
        <vehicle id="7" x="752" y="560"/>
        <vehicle id="9" x="599" y="1002"/>
    </timestep>
    <timestep time="1280.0">
        <vehicle id="0" x="149" y="2"/>
        <vehicle id="11" x="503" y="503"/>
        <vehicle id="12" x="230" y="502"/>
        <vehicle id="13" x="252" y="1000"/>
        <vehicle id="14" x="1252" y="1105"/>
        <vehicle id="15" x="882" y="502"/>
        <vehicle id="16" x="1248" y="880"/>
        <vehicle id="17" x="283" y="502"/>
        <vehicle id="18" x="442" y="998"/>
        <vehicle id="19" x="429" y="748"/>
        <vehicle id="2" x="1002" y="1016"/>
        <vehicle id="20" x="1034" y="752"/>
        <vehicle id="21" x="252" y="1112"/>
        <vehicle id="22" x="502" y="625"/>
        <vehicle id="23" x="1044" y="1248"/>
        <vehicle id="5" x="808" y="252"/>
        <vehicle id="6" x="748" y="574"/>
        <vehicle id="7" x="752" y="676"/>
        <vehicle id="9" x="502" y="1000"/>
    </timestep>
    <timestep time="1290.0">
        <vehicle id="0" x="9" y="2"/>
        <vehicle id="11" x="502" y="618"/>
        <vehicle id="12" x="90" y="502"/>
        <vehicle id="13" x="248" y="874"/>
        <vehicle id="14" x="1252" y="1235"/>
        <vehicle id="15" x="762" y="502"/>
        <vehicle id="16" x="1248" y="766"/>
        <vehicle id="17" x="187" y="502"/>
        <vehicle id="18" x="544" y="998"/>
        <vehicle id="19" x="502" y="786"/>
        <vehicle id="2" x="1002" y="1144"/>
        <vehicle id="20" x="927" y="752"/>
        <vehicle id="21" x="252" y="1239"/>
        <vehicle id="22" x="502" y="754"/>
        <vehicle id="23" x="1161" y="1248"/>
        <vehicle id="5" x="748" y="224"/>
        <vehicle id="6" x="748" y="433"/>
        <vehicle id="7" x="772" y="748"/>
        <vehicle id="9" x="498" y="902"/>
    </timestep>
    <timestep time="1300.0">
        <vehicle id="0" x="2" y="96"/>
        <vehicle id="11" x="502" y="744"/>
        <vehicle id="12" x="-2" y="487"/>
        <vehicle id="13" x="248" y="726"/>
        <vehicle id="14" x="1163" y="1252"/>
        <vehicle id="15" x="663" y="502"/>
        <vehicle id="16" x="1248" y="652"/>
        <vehicle id="17" x="61" y="502"/>
        <vehicle id="18" x="667" y="998"/>
        <vehicle id="19" x="502" y="941"/>
        <vehicle id="2" x="1008" y="1248"/>
        <vehicle id="20" x="792" y="752"/>
        <vehicle id="21" x="343" y="1248"/>
        <vehicle id="22" x="502" y="882"/>
        <vehicle id="23" x="1248" y="1245"/>
        <vehicle id="5" x="748" y="115"/>
        <vehicle id="6" x="748" y="294"/>
        <vehicle id="7" x="886" y="748"/>
        <vehicle id="9" x="498" y="789"/>
    </timestep>
    <timestep time="1310.0">
        <vehicle id="0" x="2" y="236"/>
        <vehicle id="11" x="614" y="748"/>
        <vehicle id="12" x="-2" y="357"/>
        <vehicle id="13" x="248" y="577"/>
        <vehicle id="14" x="1034" y="1252"/>
        <vehicle id="15" x="543" y="502"/>
        <vehicle id="16" x="1248" y="537"/>
        <vehicle id="17" x="2" y="537"/>
        <vehicle id="18" x="766" y="998"/>
        <vehicle id="19" x="502" y="1094"/>
        <vehicle id="2" x="1131" y="1248"/>
        <vehicle id="20" x="673" y="752"/>
        <vehicle id="21" x="476" y="1248"/>
        <vehicle id="22" x="502" y="1010"/>
        <vehicle id="23" x="1248" y="1148"/>
        <vehicle id="5" x="748" y="11"/>
        <vehicle id="6" x="748" y="156"/>
        <vehicle id="7" x="992" y="748"/>
        <vehicle id="9" x="498" y="676"/>
    </timestep>
    <timestep time="1320.0">
        <vehicle id="11" x="739" y="748"/>
        <vehicle id="12" x="-2" y="219"/>
        <vehicle id="13" x="210" y="502"/>
        <vehicle id="14" x="998" y="1179"/>
        <vehicle id="15" x="451" y="502"/>
        <vehicle id="16" x="1248" y="420"/>
        <vehicle id="17" x="2" y="662"/>
        <vehicle id="18" x="889" y="998"/>
        <vehicle id="19" x="502" y="1238"/>
        <vehicle id="20" x="539" y="752"/>
        <vehicle id="21" x="611" y="1248"/>
        <vehicle id="22" x="502" y="1140"/>
        <vehicle id="23" x="1248" y="1032"/>
        <vehicle id="5" x="752" y="59"/>
        <vehicle id="6" x="748" y="20"/>
        <vehicle id="7" x="925" y="752"/>
        <vehicle id="9" x="498" y="564"/>
    </timestep>
    <timestep time="1330.0">
        <vehicle id="11" x="748" y="642"/>
        <vehicle id="12" x="-2" y="79"/>
        <vehicle id="13" x="64" y="502"/>
        <vehicle id="14" x="998" y="1046"/>
        <vehicle id="15" x="330" y="502"/>
        <vehicle id="16" x="1248" y="304"/>
        <vehicle id="17" x="2" y="787"/>
        <vehicle id="18" x="998" y="998"/>
        <vehicle id="19" x="392" y="1252"/>
        <vehicle id="20" x="423" y="752"/>
        <vehicle id="21" x="747" y="1248"/>
        <vehicle id="22" x="496" y="1251"/>
        <vehicle id="23" x="1248" y="914"/>
        <vehicle id="5" x="752" y="167"/>
        <vehicle id="6" x="827" y="-2"/>
        <vehicle id="7" x="808" y="752"/>
        <vehicle id="9" x="498" y="453"/>
    </timestep>
    <timestep time="1340.0">
        <vehicle id="11" x="748" y="513"/>
        <vehicle id="12" x="23" y="-2"/>
        <vehicle id="14" x="998" y="915"/>
        <vehicle id="15" x="217" y="502"/>
        <vehicle id="16" x="1215" y="252"/>
        <vehicle id="17" x="2" y="910"/>
        <vehicle id="18" x="1118" y="998"/>
        <vehicle id="19" x="255" y="1251"/>
        <vehicle id="20" x="288" y="752"/>
        <vehicle id="21" x="880" y="1248"/>
        <vehicle id="22" x="377" y="1252"/>
        <vehicle id="23" x="1248" y="797"/>
        <vehicle id="5" x="752" y="279"/>
        <vehicle id="6" x="965" y="-2"/>
        <vehicle id="7" x="752" y="776"/>
        <vehicle id="9" x="498" y="340"/>
    </timestep>
    <timestep time="1350.0">
        <vehicle id="11" x="752" y="583"/>
        <vehicle id="12" x="159" y="-2"/>
        <vehicle id="14" x="998" y="784"/>
        <vehicle id="15" x="95" y="502"/>
        <vehicle id="16" x="1099" y="252"/>
        <vehicle id="17" x="17" y="998"/>
        <vehicle id="18" x="1237" y="998"/>
        <vehicle id="19" x="248" y="1121"/>
        <vehicle id="20" x="180" y="752"/>
        <vehicle id="21" x="997" y="1247"/>
        <vehicle id="22" x="257" y="1252"/>
        <vehicle id="23" x="1248" y="681"/>
        <vehicle id="5" x="752" y="387"/>
        <vehicle id="7" x="752" y="892"/>
        <vehicle id="9" x="498" y="229"/>
    </timestep>
    <timestep time="1360.0">
        <vehicle id="11" x="752" y="718"/>
        <vehicle id="12" x="297" y="-2"/>
        <vehicle id="14" x="925" y="752"/>
        <vehicle id="15" x="2" y="506"/>
        <vehicle id="16" x="1002" y="250"/>
        <vehicle id="17" x="137" y="998"/>
        <vehicle id="18" x="1248" y="922"/>
        <vehicle id="19" x="237" y="1002"/>
        <vehicle id="20" x="44" y="752"/>
        <vehicle id="21" x="998" y="1133"/>
        <vehicle id="22" x="248" y="1150"/>
        <vehicle id="23" x="1248" y="566"/>
        <vehicle id="5" x="752" y="496"/>
        <vehicle id="7" x="751" y="996"/>
        <vehicle id="9" x="498" y="116"/>
    </timestep>
    <timestep time="1370.0">
        <vehicle id="11" x="678" y="752"/>
        <vehicle id="12" x="438" y="-2"/>
        <vehicle id="14" x="795" y="752"/>
        <vehicle id="15" x="2" y="611"/>
        <vehicle id="16" x="998" y="150"/>
        <vehicle id="17" x="243" y="998"/>
        <vehicle id="18" x="1248" y="799"/>
        <vehicle id="19" x="99" y="1002"/>
        <vehicle id="20" x="2" y="805"/>
        <vehicle id="21" x="998" y="1007"/>
        <vehicle id="22" x="248" y="1021"/>
        <vehicle id="23" x="1248" y="448"/>
        <vehicle id="5" x="752" y="606"/>
        <vehicle id="7" x="651" y="1002"/>
        <vehicle id="9" x="498" y="10"/>
    </timestep>
    <timestep time="1380.0">
        <vehicle id="11" x="540" y="752"/>
        <vehicle id="12" x="577" y="-2"/>
        <vehicle id="14" x="671" y="752"/>
        <vehicle id="15" x="2" y="733"/>
        <vehicle id="16" x="998" y="35"/>
        <vehicle id="17" x="248" y="950"/>
        <vehicle id="18" x="1248" y="676"/>
        <vehicle id="19" x="2" y="1017"/>
        <vehicle id="20" x="2" y="940"/>
        <vehicle id="21" x="1104" y="998"/>
        <vehicle id="22" x="248" y="893"/>
        <vehicle id="23" x="1248" y="333"/>
        <vehicle id="5" x="752" y="715"/>
        <vehicle id="7" x="534" y="1002"/>
        <vehicle id="9" x="416" y="2"/>
    </timestep>
    <timestep time="1390.0">
        <vehicle id="11" x="498" y="689"/>
        <vehicle id="12" x="714" y="-2"/>
        <vehicle id="14" x="541" y="752"/>
        <vehicle id="15" x="89" y="748"/>
        <vehicle id="16" x="954" y="2"/>
        <vehicle id="17" x="248" y="826"/>
        <vehicle id="18" x="1248" y="553"/>
        <vehicle id="19" x="2" y="1159"/>
        <vehicle id="20" x="54" y="998"/>
        <vehicle id="21" x="1234" y="998"/>
        <vehicle id="22" x="248" y="762"/>
        <vehicle id="23" x="1238" y="252"/>
        <vehicle id="5" x="752" y="824"/>
        <vehicle id="7" x="498" y="951"/>
        <vehicle id="9" x="304" y="2"/>
    </timestep>
    <timestep time="1400.0">
        <vehicle id="11" x="498" y="553"/>
        <vehicle id="12" x="855" y="-2"/>
        <vehicle id="14" x="498" y="691"/>
        <vehicle id="15" x="213" y="748"/>
        <vehicle id="16" x="837" y="2"/>
        <vehicle id="17" x="248" y="702"/>
        <vehicle id="18" x="1248" y="431"/>
        <vehicle id="19" x="17" y="1248"/>
        <vehicle id="20" x="189" y="998"/>
        <vehicle id="21" x="1252" y="1086"/>
        <vehicle id="22" x="248" y="635"/>
        <vehicle id="23" x="1132" y="252"/>
        <vehicle id="5" x="752" y="932"/>
        <vehicle id="7" x="498" y="836"/>
        <vehicle id="9" x="252" y="31"/>
    </timestep>
    <timestep time="1410.0">
        <vehicle id="11" x="498" y="418"/>
        <vehicle id="12" x="994" y="-2"/>
        <vehicle id="14" x="498" y="560"/>
        <vehicle id="15" x="248" y="689"/>
        <vehicle id="16" x="722" y="2"/>
        <vehicle id="17" x="248" y="576"/>
        <vehicle id="18" x="1248" y="309"/>
        <vehicle id="19" x="161" y="1248"/>
        <vehicle id="20" x="248" y="962"/>
        <vehicle id="21" x="1252" y="1221"/>
        <vehicle id="22" x="248" y="505"/>
        <vehicle id="23" x="1016" y="252"/>
        <vehicle id="5" x="752" y="1041"/>
        <vehicle id="9" x="252" y="144"/>
    </timestep>
    <timestep time="1420.0">
        <vehicle id="11" x="498" y="280"/>
        <vehicle id="12" x="1132" y="-2"/>
        <vehicle id="14" x="498" y="431"/>
        <vehicle id="15" x="248" y="567"/>
        <vehicle id="16" x="606" y="2"/>
        <vehicle id="17" x="266" y="498"/>
        <vehicle id="18" x="1214" y="252"/>
        <vehicle id="19" x="315" y="1248"/>
        <vehicle id="20" x="248" y="826"/>
        <vehicle id="21" x="1183" y="1252"/>
        <vehicle id="22" x="248" y="377"/>
        <vehicle id="23" x="909" y="252"/>
        <vehicle id="5" x="752" y="1150"/>
        <vehicle id="9" x="252" y="257"/>
    </timestep>
    <timestep time="1430.0">
        <vehicle id="11" x="498" y="145"/>
        <vehicle id="12" x="1251" y="2"/>
        <vehicle id="14" x="498" y="298"/>
        <vehicle id="15" x="248" y="445"/>
        <vehicle id="16" x="490" y="2"/>
        <vehicle id="17" x="387" y="498"/>
        <vehicle id="18" x="1093" y="252"/>
        <vehicle id="19" x="467" y="1248"/>
        <vehicle id="20" x="248" y="691"/>
        <vehicle id="21" x="1048" y="1252"/>
        <vehicle id="22" x="248" y="249"/>
        <vehicle id="23" x="793" y="252"/>
        <vehicle id="5" x="752" y="1246"/>
        <vehicle id="9" x="252" y="369"/>
    </timestep>
    <timestep time="1440.0">
        <vehicle id="11" x="498" y="14"/>
        <vehicle id="12" x="1252" y="114"/>
        <vehicle id="14" x="498" y="168"/>
        <vehicle id="15" x="248" y="324"/>
        <vehicle id="16" x="374" y="2"/>
        <vehicle id="17" x="497" y="498"/>
        <vehicle id="18" x="978" y="252"/>
        <vehicle id="19" x="624" y="1248"/>
        <vehicle id="20" x="248" y="557"/>
        <vehicle id="21" x="914" y="1252"/>
        <vehicle id="22" x="248" y="120"/>
        <vehicle id="23" x="699" y="252"/>
        <vehicle id="5" x="836" y="1248"/>
        <vehicle id="9" x="252" y="482"/>
    </timestep>
    <timestep time="1450.0">
        <vehicle id="11" x="408" y="2"/>
        <vehicle id="12" x="1252" y="243"/>
        <vehicle id="14" x="498" y="37"/>
        <vehicle id="15" x="248" y="201"/>
        <vehicle id="16" x="259" y="2"/>
        <vehicle id="17" x="618" y="498"/>
        <vehicle id="18" x="856" y="252"/>
        <vehicle id="19" x="748" y="1239"/>
        <vehicle id="20" x="252" y="530"/>
        <vehicle id="21" x="782" y="1252"/>
        <vehicle id="22" x="248" y="8"/>
        <vehicle id="23" x="581" y="252"/>
        <vehicle id="5" x="945" y="1248"/>
        <vehicle id="9" x="252" y="593"/>
    </timestep>
    <timestep time="1460.0">
        <vehicle id="11" x="272" y="2"/>
        <vehicle id="12" x="1136" y="252"/>
        <vehicle id="14" x="556" y="-2"/>
        <vehicle id="15" x="248" y="78"/>
        <vehicle id="16" x="144" y="2"/>
        <vehicle id="17" x="738" y="498"/>
        <vehicle id="18" x="742" y="252"/>
        <vehicle id="19" x="748" y="1098"/>
        <vehicle id="20" x="252" y="661"/>
        <vehicle id="21" x="648" y="1252"/>
        <vehicle id="22" x="314" y="-2"/>
        <vehicle id="23" x="483" y="252"/>
        <vehicle id="5" x="1056" y="1248"/>
        <vehicle id="9" x="252" y="705"/>
    </timestep>
    <timestep time="1470.0">
        <vehicle id="11" x="252" y="85"/>
        <vehicle id="12" x="1011" y="252"/>
        <vehicle id="14" x="688" y="-2"/>
        <vehicle id="15" x="269" y="-2"/>
        <vehicle id="16" x="28" y="2"/>
        <vehicle id="17" x="839" y="498"/>
        <vehicle id="18" x="619" y="252"/>
        <vehicle id="19" x="771" y="998"/>
        <vehicle id="20" x="277" y="748"/>
        <vehicle id="21" x="515" y="1252"/>
        <vehicle id="22" x="443" y="-2"/>
        <vehicle id="23" x="364" y="252"/>
        <vehicle id="5" x="1166" y="1248"/>
        <vehicle id="9" x="252" y="819"/>
    </timestep>
    <timestep time="1480.0">
        <vehicle id="11" x="252" y="221"/>
        <vehicle id="12" x="885" y="252"/>
        <vehicle id="14" x="722" y="2"/>
        <vehicle id="15" x="389" y="-2"/>
        <vehicle id="16" x="2" y="47"/>
        <vehicle id="17" x="964" y="498"/>
        <vehicle id="18" x="508" y="252"/>
        <vehicle id="19" x="917" y="998"/>
        <vehicle id="20" x="412" y="748"/>
        <vehicle id="21" x="498" y="1152"/>
        <vehicle id="22" x="572" y="-2"/>
        <vehicle id="23" x="255" y="251"/>
        <vehicle id="5" x="1248" y="1244"/>
        <vehicle id="9" x="252" y="932"/>
    </timestep>
    <timestep time="1490.0">
        <vehicle id="11" x="330" y="248"/>
        <vehicle id="12" x="760" y="252"/>
        <vehicle id="14" x="594" y="2"/>
        <vehicle id="15" x="510" y="-2"/>
        <vehicle id="16" x="2" y="165"/>
        <vehicle id="17" x="1074" y="498"/>
        <vehicle id="18" x="397" y="252"/>
        <vehicle id="20" x="519" y="748"/>
        <vehicle id="21" x="498" y="1016"/>
        <vehicle id="22" x="700" y="-2"/>
        <vehicle id="23" x="248" y="151"/>
        <vehicle id="5" x="1248" y="1149"/>
        <vehicle id="9" x="275" y="998"/>
    </timestep>
    <timestep time="1500.0">
        <vehicle id="11" x="466" y="248"/>
        <vehicle id="12" x="633" y="252"/>
        <vehicle id="14" x="462" y="2"/>
        <vehicle id="15" x="631" y="-2"/>
        <vehicle id="16" x="11" y="248"/>
        <vehicle id="17" x="1198" y="498"/>
        <vehicle id="18" x="273" y="252"/>
        <vehicle id="20" x="652" y="748"/>
        <vehicle id="21" x="406" y="1002"/>
        <vehicle id="22" x="752" y="56"/>
        <vehicle id="23" x="248" y="34"/>
        <vehicle id="5" x="1248" y="1042"/>
        <vehicle id="9" x="387" y="998"/>
    </timestep>
    <timestep time="1510.0">
        <vehicle id="11" x="570" y="248"/>
        <vehicle id="12" x="508" y="252"/>
        <vehicle id="14" x="333" y="2"/>
        <vehicle id="15" x="753" y="-2"/>
        <vehicle id="16" x="117" y="248"/>
        <vehicle id="17" x="1248" y="459"/>
        <vehicle id="18" x="169" y="252"/>
        <vehicle id="20" x="774" y="748"/>
        <vehicle id="21" x="274" y="1002"/>
        <vehicle id="22" x="752" y="185"/>
        <vehicle id="23" x="304" y="-2"/>
        <vehicle id="5" x="1248" y="932"/>
        <vehicle id="9" x="490" y="998"/>
    </timestep>
    <timestep time="1520.0">
        <vehicle id="11" x="705" y="248"/>
        <vehicle id="12" x="390" y="252"/>
        <vehicle id="14" x="252" y="27"/>
        <vehicle id="15" x="877" y="-2"/>
        <vehicle id="16" x="230" y="248"/>
        <vehicle id="17" x="1248" y="334"/>
        <vehicle id="18" x="44" y="252"/>
        <vehicle id="20" x="910" y="748"/>
        <vehicle id="21" x="313" y="998"/>
        <vehicle id="22" x="752" y="314"/>
        <vehicle id="23" x="421" y="-2"/>
        <vehicle id="5" x="1248" y="824"/>
        <vehicle id="9" x="596" y="998"/>
    </timestep>
    <timestep time="1530.0">
        <vehicle id="11" x="752" y="312"/>
        <vehicle id="12" x="260" y="252"/>
        <vehicle id="14" x="252" y="157"/>
        <vehicle id="15" x="1000" y="-2"/>
        <vehicle id="16" x="338" y="248"/>
        <vehicle id="17" x="1233" y="252"/>
        <vehicle id="18" x="34" y="248"/>
        <vehicle id="21" x="448" y="998"/>
        <vehicle id="22" x="752" y="443"/>
        <vehicle id="23" x="538" y="-2"/>
        <vehicle id="5" x="1231" y="752"/>
        <vehicle id="9" x="709" y="998"/>
    </timestep>
    <timestep time="1540.0">
        <vehicle id="11" x="752" y="448"/>
        <vehicle id="12" x="129" y="252"/>
        <vehicle id="14" x="252" y="287"/>
        <vehicle id="15" x="1123" y="-2"/>
        <vehicle id="16" x="453" y="248"/>
        <vehicle id="17" x="1111" y="252"/>
        <vehicle id="18" x="155" y="248"/>
        <vehicle id="21" x="557" y="998"/>
        <vehicle id="22" x="752" y="574"/>
        <vehicle id="23" x="654" y="-2"/>
        <vehicle id="5" x="1124" y="752"/>
    </timestep>
    <timestep time="1550.0">
        <vehicle id="11" x="752" y="585"/>
        <vehicle id="12" x="8" y="252"/>
        <vehicle id="14" x="252" y="419"/>
        <vehicle id="15" x="1241" y="-2"/>
        <vehicle id="16" x="555" y="248"/>
        <vehicle id="17" x="1002" y="252"/>
        <vehicle id="18" x="251" y="255"/>
        <vehicle id="21" x="690" y="998"/>
        <vehicle id="22" x="752" y="703"/>
        <vehicle id="23" x="744" y="1"/>
        <vehicle id="5" x="1017" y="752"/>
    </timestep>
    <timestep time="1560.0">
        <vehicle id="11" x="752" y="720"/>
        <vehicle id="12" x="86" y="248"/>
        <vehicle id="14" x="252" y="551"/>
        <vehicle id="15" x="1252" y="82"/>
        <vehicle id="16" x="670" y="248"/>
        <vehicle id="17" x="885" y="252"/>
        <vehicle id="18" x="252" y="368"/>
        <vehicle id="21" x="796" y="998"/>
        <vehicle id="22" x="692" y="752"/>
        <vehicle id="23" x="654" y="2"/>
        <vehicle id="5" x="918" y="752"/>
    </timestep>
    <timestep time="1570.0">
        <vehicle id="11" x="752" y="858"/>
        <vehicle id="12" x="225" y="248"/>
        <vehicle id="14" x="252" y="682"/>
        <vehicle id="15" x="1252" y="204"/>
        <vehicle id="16" x="769" y="248"/>
        <vehicle id="17" x="766" y="252"/>
        <vehicle id="18" x="252" y="491"/>
        <vehicle id="21" x="926" y="998"/>
        <vehicle id="22" x="562" y="752"/>
        <vehicle id="23" x="538" y="2"/>
        <vehicle id="5" x="810" y="752"/>
    </timestep>
    <timestep time="1580.0">
        <vehicle id="11" x="752" y="991"/>
        <vehicle id="15" x="1252" y="325"/>
        <vehicle id="16" x="885" y="248"/>
        <vehicle id="17" x="752" y="329"/>
        <vehicle id="18" x="252" y="615"/>
        <vehicle id="21" x="978" y="1002"/>
        <vehicle id="22" x="454" y="752"/>
        <vehicle id="23" x="502" y="59"/>
        <vehicle id="5" x="707" y="752"/>
    </timestep>
    <timestep time="1590.0">
        <vehicle id="11" x="654" y="1002"/>
        <vehicle id="15" x="1252" y="447"/>
        <vehicle id="16" x="992" y="248"/>
        <vehicle id="17" x="752" y="455"/>
        <vehicle id="18" x="252" y="736"/>
        <vehicle id="21" x="848" y="1002"/>
        <vehicle id="22" x="327" y="752"/>
        <vehicle id="23" x="502" y="178"/>
        <vehicle id="5" x="601" y="752"/>
    </timestep>
    <timestep time="1600.0">
        <vehicle id="11" x="516" y="1002"/>
        <vehicle id="15" x="1204" y="502"/>
        <vehicle id="16" x="925" y="252"/>
        <vehicle id="17" x="699" y="502"/>
        <vehicle id="18" x="248" y="690"/>
        <vehicle id="21" x="752" y="1009"/>
        <vehicle id="22" x="252" y="775"/>
        <vehicle id="23" x="502" y="296"/>
        <vehicle id="5" x="503" y="752"/>
    </timestep>
    <timestep time="1610.0">
        <vehicle id="15" x="1082" y="502"/>
        <vehicle id="16" x="811" y="252"/>
        <vehicle id="17" x="573" y="502"/>
        <vehicle id="18" x="248" y="566"/>
        <vehicle id="21" x="752" y="1134"/>
        <vehicle id="22" x="252" y="904"/>
        <vehicle id="23" x="502" y="412"/>
        <vehicle id="5" x="397" y="752"/>
    </timestep>
    <timestep time="1620.0">
        <vehicle id="15" x="981" y="502"/>
        <vehicle id="16" x="709" y="252"/>
        <vehicle id="18" x="278" y="498"/>
        <vehicle id="22" x="241" y="1002"/>
        <vehicle id="23" x="502" y="530"/>
        <vehicle id="5" x="288" y="752"/>
    </timestep>
    <timestep time="1630.0">
        <vehicle id="15" x="860" y="502"/>
        <vehicle id="16" x="590" y="252"/>
        <vehicle id="18" x="402" y="498"/>
        <vehicle id="22" x="119" y="1002"/>
        <vehicle id="23" x="502" y="649"/>
        <vehicle id="5" x="188" y="752"/>
    </timestep>
    <timestep time="1640.0">
        <vehicle id="15" x="752" y="502"/>
        <vehicle id="16" x="493" y="252"/>
        <vehicle id="18" x="508" y="498"/>
        <vehicle id="22" x="4" y="1001"/>
        <vehicle id="23" x="505" y="748"/>
        <vehicle id="5" x="77" y="752"/>
    </timestep>
    <timestep time="1650.0">
        <vehicle id="15" x="633" y="502"/>
        <vehicle id="16" x="378" y="252"/>
        <vehicle id="18" x="630" y="498"/>
        <vehicle id="22" x="-2" y="891"/>
        <vehicle id="23" x="607" y="748"/>
    </timestep>
    <timestep time="1660.0">
        <vehicle id="15" x="515" y="502"/>
        <vehicle id="16" x="264" y="252"/>
        <vehicle id="18" x="741" y="498"/>
        <vehicle id="22" x="-2" y="761"/>
        <vehicle id="23" x="724" y="748"/>
    </timestep>
    <timestep time="1670.0">
        <vehicle id="15" x="407" y="502"/>
        <vehicle id="16" x="163" y="252"/>
        <vehicle id="18" x="849" y="498"/>
        <vehicle id="22" x="-2" y="631"/>
        <vehicle id="23" x="830" y="748"/>
    </timestep>
    <timestep time="1680.0">
        <vehicle id="15" x="285" y="502"/>
        <vehicle id="16" x="48" y="252"/>
        <vehicle id="18" x="973" y="498"/>
        <vehicle id="22" x="-2" y="501"/>
        <vehicle id="23" x="945" y="748"/>
    </timestep>
    <timestep time="1690.0">
        <vehicle id="15" x="252" y="549"/>
        <vehicle id="16" x="2" y="288"/>
        <vehicle id="18" x="1086" y="498"/>
        <vehicle id="22" x="-2" y="371"/>
        <vehicle id="23" x="1002" y="791"/>
    </timestep>
    <timestep time="1700.0">
        <vehicle id="15" x="252" y="673"/>
        <vehicle id="16" x="2" y="405"/>
        <vehicle id="18" x="1210" y="498"/>
        <vehicle id="22" x="-2" y="242"/>
        <vehicle id="23" x="1002" y="907"/>
    </timestep>
    <timestep time="1710.0">
        <vehicle id="16" x="2" y="520"/>
        <vehicle id="18" x="1252" y="554"/>
        <vehicle id="22" x="-2" y="113"/>
        <vehicle id="23" x="994" y="1001"/>
    </timestep>
    <timestep time="1720.0">
        <vehicle id="16" x="2" y="635"/>
        <vehicle id="18" x="1252" y="679"/>
        <vehicle id="23" x="887" y="1002"/>
    </timestep>
    <timestep time="1730.0">
        <vehicle id="16" x="2" y="750"/>
        <vehicle id="18" x="1252" y="802"/>
        <vehicle id="23" x="769" y="1002"/>
    </timestep>
    <timestep time="1740.0">
        <vehicle id="16" x="2" y="866"/>
        <vehicle id="18" x="1252" y="926"/>
        <vehicle id="23" x="748" y="925"/>
    </timestep>
    <timestep time="1750.0">
        <vehicle id="16" x="2" y="980"/>
        <vehicle id="18" x="1252" y="1049"/>
        <vehicle id="23" x="748" y="807"/>
    </timestep>
    <timestep time="1760.0">
        <vehicle id="16" x="2" y="1096"/>
        <vehicle id="18" x="1252" y="1174"/>
        <vehicle id="23" x="713" y="752"/>
    </timestep>
    <timestep time="1770.0">
        <vehicle id="16" x="2" y="1212"/>
        <vehicle id="18" x="1229" y="1252"/>
        <vehicle id="23" x="595" y="752"/>
    </timestep>
    <timestep time="1780.0">
        <vehicle id="16" x="45" y="1248"/>
        <vehicle id="18" x="1105" y="1252"/>
        <vehicle id="23" x="494" y="752"/>
    </timestep>
    <timestep time="1790.0">
        <vehicle id="16" x="159" y="1248"/>
        <vehicle id="18" x="981" y="1252"/>
        <vehicle id="23" x="377" y="752"/>
    </timestep>
    <timestep time="1800.0">
        <vehicle id="16" x="248" y="1241"/>
        <vehicle id="18" x="859" y="1252"/>
        <vehicle id="23" x="263" y="752"/>
    </timestep>
    <timestep time="1810.0">
        <vehicle id="16" x="248" y="1132"/>
        <vehicle id="18" x="737" y="1252"/>
        <vehicle id="23" x="162" y="752"/>
    </timestep>
    <timestep time="1820.0">
        <vehicle id="16" x="248" y="1017"/>
        <vehicle id="18" x="613" y="1252"/>
        <vehicle id="23" x="46" y="752"/>
    </timestep>
    <timestep time="1830.0">
        <vehicle id="16" x="248" y="901"/>
        <vehicle id="18" x="501" y="1249"/>
        <vehicle id="23" x="2" y="792"/>
    </timestep>
    <timestep time="1840.0">
        <vehicle id="16" x="248" y="786"/>
        <vehicle id="18" x="498" y="1142"/>
        <vehicle id="23" x="2" y="909"/>
    </timestep>
    <timestep time="1850.0">
        <vehicle id="16" x="248" y="669"/>
        <vehicle id="18" x="498" y="1018"/>
    </timestep>
    <timestep time="1860.0">
        <vehicle id="16" x="248" y="554"/>
        <vehicle id="18" x="498" y="893"/>
    </timestep>
    <timestep time="1870.0">
        <vehicle id="16" x="248" y="439"/>
        <vehicle id="18" x="498" y="768"/>
    </timestep>
    <timestep time="1880.0">
        <vehicle id="16" x="248" y="323"/>
        <vehicle id="18" x="498" y="644"/>
    </timestep>
    <timestep time="1890.0">
        <vehicle id="16" x="225" y="252"/>
        <vehicle id="18" x="498" y="518"/>
    </timestep>
    <timestep time="1900.0">
        <vehicle id="16" x="109" y="252"/>
    </timestep>
    <timestep time="1910.0">
        <vehicle id="16" x="8" y="252"/>
    </timestep>
    <timestep time="1920.0">
        <vehicle id="16" x="78" y="248"/>
    </timestep>
    <timestep time="1930.0">
        <vehicle id="16" x="195" y="248"/>
    </timestep>
</fcd-export>
